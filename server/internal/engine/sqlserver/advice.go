package sqlserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
)

// explainLogin says why a login failed and what to do next.
func explainLogin(e *config.Entry, link *dialer, err error) string {
	return fmt.Sprintf("cannot connect to %s: %s", e.Server, loginCause(e, link.reached(), err))
}

func loginCause(e *config.Entry, reached stage, err error) string {
	if refused, ok := errors.AsType[*engine.ServerErrors](err); ok {
		var messages []string
		for _, each := range refused.All {
			messages = append(messages, fmt.Sprintf("%s (error %d)", each.Message, each.Number))
		}
		return strings.TrimSpace(strings.Join(messages, " ") + " " + refusalAdvice(e, refused))
	}
	_, timedOut := errors.AsType[engine.TimeoutError](err)
	timedOut = timedOut || errors.Is(err, context.DeadlineExceeded)
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("the name %s does not resolve. Check its spelling, and whether a VPN is needed.", dns.Name)
	}
	text := strings.TrimSuffix(err.Error(), ".")
	has := func(parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(text, part) {
				return true
			}
		}
		return false
	}
	switch {
	case errors.Is(err, errSilentBrowser), timedOut && reached == dialling && e.Address.Port == 0:
		return errSilentBrowser.Error() + `. Start the SQL Server Browser service and open that port, ` +
			`or write the instance's own port as "host,port".`
	case reached == gettingToken && timedOut && e.Login.Type == config.EntraInteractive:
		return "the sign-in is not finished. Ask the person to finish it in the browser, then call again."
	case reached == gettingToken:
		return "no token from Entra ID: " + text
	case timedOut && reached == dialling:
		return fmt.Sprintf("no answer within %v. Check the host and port, the firewall and the VPN; "+
			"connectionTimeout sets the wait.", e.ConnectTimeout)
	case timedOut:
		return fmt.Sprintf("the port is open, but the login did not finish within %v. "+
			"The server may be overloaded or waking up, or this is not SQL Server; "+
			"connectionTimeout sets the wait.", e.ConnectTimeout)
	case reached == dialling && has("refused"):
		return `the port refused the connection. ` +
			`Check that SQL Server is running with TCP/IP enabled and that the port is right; ` +
			`write a named instance as "host\\instance".`
	case has("certificate is valid for", "certificate is not valid for", "IP SANs", "Common Name"):
		return text + `. Connect by the name in the certificate, or set "hostNameInCertificate" to it; ` +
			`"trustServerCertificate": true skips the check.`
	case has("x509:"):
		return "the server's certificate is not trusted (" + text[strings.Index(text, "x509:"):] +
			`). Set "caFile" to the certificate of its issuer, or, for a self-signed one, "trustServerCertificate": ` +
			`true, which encrypts without verifying.`
	case has("protocol version", "handshake failure"):
		return `the server offers only TLS older than 1.2, or old ciphers. ` +
			`Update it, or allow that with "tlsMinVersion": "1.0".`
	case has("does not support encryption"):
		return `the server does not offer encryption. ` +
			`Give it a certificate, or accept plain traffic with "encrypt": false.`
	case has("TLS Handshake") && e.TLS.Encryption == config.Strict:
		return text + `. Strict encryption needs SQL Server 2022 or Azure SQL; otherwise use "encrypt": true.`
	case has("TLS Handshake") && e.TLS.Encryption != config.Unencrypted:
		return text + `. A server without TLS 1.2 hangs up like this: ` +
			`update it, or allow TLS 1.0 with "tlsMinVersion": "1.0".`
	case e.Login.Type == config.Kerberos && reached == loggingIn:
		return "Kerberos: " + text + ". Check krb5.conf, the ticket (kinit) and the server's SPN " +
			"(authentication.options.serverSpn)."
	case reached == loggingIn && e.TLS.Encryption == config.Unencrypted:
		return text + `. The server may require encryption: remove "encrypt": false.`
	case reached == loggingIn:
		return text + `. Check that this port is SQL Server's; ` +
			`one that forces strict encryption needs "encrypt": "strict".`
	}
	return text + "."
}

func refusalAdvice(e *config.Entry, refused *engine.ServerErrors) string {
	switch {
	case refused.Has(cannotOpenDatabase, 911, 916):
		return "Check the database's name, that it is online, and that the login has a user in it; " +
			"sys.databases in master lists them."
	case refused.Has(18487, 18488):
		return "The password has expired; the person must change it."
	case refused.Has(18486):
		return "The account is locked; do not retry until it is unlocked."
	case refused.Has(18452):
		return "The server does not trust this Windows account's domain."
	case refused.Has(40615):
		return "Add this machine's address to the server's firewall rules in Azure."
	case refused.Has(transientErrors...):
		return "The database is busy or resuming; try again in a minute."
	case !refused.Has(18456):
		return ""
	case e.Login.Type == config.SQLLogin && e.Login.User == "":
		return `The entry has no "user"; add one with its "password", or an "authentication" type.`
	case e.Login.Type == config.SQLLogin:
		return "Ask the person to check the user and password, and that the server allows SQL logins. " +
			"Retrying may lock the account."
	}
	return "Ask the person to check the credentials, and that this identity has a login on the server."
}
