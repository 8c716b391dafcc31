package e2e

import (
	"crypto/tls"
	"fmt"
	"net"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/testkit/tdstest"
)

var verified = object{"trustServerCertificate": nil}

func lastLogin(server *tdstest.Server) tdstest.Login {
	logins := append([]tdstest.Login{{}}, server.History().Logins...)
	return logins[len(logins)-1]
}

func TestTLS(t *testing.T) {
	old := tdstest.SelfSigned().Config()
	old.MinVersion = tls.VersionTLS10
	old.MaxVersion = tls.VersionTLS10
	old.CipherSuites = []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA}
	dir := t.TempDir()
	pem := object{"trustServerCertificate": nil, "caFile": writeFile(t, filepath.Join(dir, "ca.crt"), tdstest.SelfSigned().PEM())}
	der := object{"trustServerCertificate": nil, "caFile": writeFile(t, filepath.Join(dir, "ca.cer"), tdstest.SelfSigned())}
	for name, each := range map[string]struct {
		server    tdstest.Options
		keys      []object
		advice    string
		version   uint16
		encrypted bool
	}{
		"verified by default": {keys: []object{verified}, advice: `"trustServerCertificate": true`},
		"CA file":             {keys: []object{pem}, version: tls.VersionTLS12, encrypted: true},
		"CA file in DER":      {keys: []object{der}, version: tls.VersionTLS12, encrypted: true},
		"CA as text": {keys: []object{verified, {"options": object{"cryptoCredentialsDetails": object{"ca": string(tdstest.SelfSigned().PEM())}}}},
			version: tls.VersionTLS12, encrypted: true},
		"missing CA file":     {keys: []object{{"caFile": "none.pem"}}, advice: "cannot read caFile"},
		"another name":        {keys: []object{pem, {"hostNameInCertificate": "db.test"}}, version: tls.VersionTLS12, encrypted: true},
		"wrong name":          {keys: []object{pem, {"hostNameInCertificate": "other.test"}}, advice: "hostNameInCertificate"},
		"negative serial":     {server: tdstest.Options{TLS: tdstest.SelfSigned().WithNegativeSerial().Config()}, version: tls.VersionTLS12, encrypted: true},
		"strict":              {server: tdstest.Options{Strict: true}, keys: []object{pem, {"encrypt": "strict"}}, version: tls.VersionTLS13, encrypted: true},
		"strict must verify":  {server: tdstest.Options{Strict: true}, keys: []object{{"encrypt": "strict"}}, advice: "not trusted"},
		"strict is forced":    {server: tdstest.Options{Strict: true}, advice: `"encrypt": "strict"`},
		"TLS 1.0":             {server: tdstest.Options{TLS: old}, advice: `"tlsMinVersion": "1.0"`},
		"TLS 1.0 allowed":     {server: tdstest.Options{TLS: old}, keys: []object{{"tlsMinVersion": "1.0"}}, version: tls.VersionTLS10, encrypted: true},
		"no downgrade":        {server: tdstest.Options{NoTLS: true}, advice: `"encrypt": false`},
		"unencrypted":         {keys: []object{verified, {"encrypt": false}}},
		"only the login":      {keys: []object{verified, {"connectionString": "Encrypt=False"}}, version: tls.VersionTLS12},
		"text is not a false": {keys: []object{{"encrypt": "false"}}, version: tls.VersionTLS12, encrypted: true},
	} {
		t.Run(name, func(t *testing.T) {
			server := tds(t, each.server)
			c := start(t, entry("a", server, each.keys...))
			if each.advice != "" {
				contains(t, c.fails(c.query("a", "SELECT 1")).Error, each.advice)
				equal(t, len(server.History().Logins), 0)
				return
			}
			c.works("a")
			equal(t, fmt.Sprint(lastLogin(server).TLSVersion, lastLogin(server).Encrypted), fmt.Sprint(each.version, each.encrypted))
		})
	}
}

func TestSQLLogin(t *testing.T) {
	var busy atomic.Int32
	server := tds(t, tdstest.Options{Databases: []string{"home"}, Login: func(l *tdstest.Login) []tdstest.Error {
		switch {
		case l.User == "resuming" && busy.Add(1) < 3:
			return []tdstest.Error{{Number: 40613, Message: "Not currently available."}}
		case l.Password != "p;é'\"":
			return []tdstest.Error{tdstest.LoginFailed(l.User)}
		}
		return nil
	}})
	closed := tds(t, tdstest.Options{})
	closed.Close()
	right := object{"password": "p;é'\""}
	c := start(t, entry("wrong", server), entry("closed", closed), entry("nodb", server, right, object{"database": "nope"}),
		entry("right", server, right, object{"options": object{"appName": "mine", "readOnlyIntent": true, "multiSubnetFailover": true}}),
		entry("fallback", server, right, object{"database": "nope", "options": object{"fallbackToDefaultDb": true}}),
		entry("resuming", server, right, object{"user": "resuming", "options": object{"connectionRetryInterval": 1}}))
	c.fails(c.query("wrong", "SELECT 1"), "Login failed", "check the user and password")
	equal(t, len(server.History().Logins), 1) // a wrong password is not tried again
	c.fails(c.query("closed", "SELECT 1"), "refused", "TCP/IP enabled")
	c.fails(c.query("nodb", "SELECT 1"), "4060", "Check the database's name")
	c.works("right")
	equal(t, fmt.Sprint(lastLogin(server).AppName, lastLogin(server).ReadOnlyIntent), "minetrue")
	equal(t, c.ok(c.query("fallback", "SELECT 1")).Metadata.Database, "home")
	c.fails(c.query("fallback", "SELECT 1", object{"database": "typo"}), "4060")
	c.works("resuming")
}

func TestNTLM(t *testing.T) {
	server := tds(t, tdstest.Options{})
	c := start(t, entry("domain", server, object{"domain": "corp"}), entry("backslash", server, object{"user": `CORP\u`}),
		entry("nested", server, object{"user": nil, "authentication": object{"type": "ntlm", "options": object{"domain": "CORP", "userName": "u"}}}))
	for _, name := range []string{"domain", "backslash", "nested"} {
		c.works(name)
		login := lastLogin(server)
		equal(t, []string{login.NTLMAccount("hunter2"), login.NTLMAccount("other"), login.Password}, []string{`CORP\u`, "", ""})
	}
}

func TestWindowsSingleSignOn(t *testing.T) {
	if runtime.GOOS != "windows" {
		t.Skip("single sign-on through SSPI needs Windows")
	}
	server := tds(t, tdstest.Options{})
	start(t, entry("a", server, object{"user": nil, "password": nil})).works("a")
	if len(lastLogin(server).SSPI) == 0 {
		t.Error("the login carried no SSPI message")
	}
}

func TestNamedInstance(t *testing.T) {
	browser, err := net.ListenPacket("udp", "127.0.0.1:1434")
	if err != nil {
		t.Skip("SQL Browser's port is taken: ", err)
	}
	defer browser.Close()
	named, decoy := tds(t, tdstest.Options{}), tds(t, tdstest.Options{})
	go func() {
		list := fmt.Sprintf("ServerName;H;InstanceName;PIPES;np;x;;ServerName;H;InstanceName;ERP;Version;16;tcp;%d;;", named.Port())
		for n := 0; ; n++ {
			_, from, err := browser.ReadFrom(make([]byte, 99))
			if err != nil {
				return
			}
			if n > 0 { // the first packet is lost
				_, _ = browser.WriteTo(append([]byte{5, byte(len(list)), 0}, list...), from)
			}
		}
	}()
	var entries []object
	for _, name := range []string{"erp", "pipes", "typo", "gone"} {
		entries = append(entries, entry(name, decoy, object{"server": `127.0.0.1\` + name, "port": decoy.Port()}))
	}
	c := start(t, append(entries, entry("direct", named, object{"server": strings.Replace(named.HostPort(), ",", `\ERP,`, 1)}))...)
	c.works("erp")
	c.fails(c.query("pipes", "SELECT 1"), "does not listen on TCP")
	c.fails(c.query("typo", "SELECT 1"), "it lists: PIPES, ERP")
	check(t, browser.Close())
	c.fails(c.query("gone", "SELECT 1"), "SQL Browser did not answer", "host,port")
	c.works("direct")
	equal(t, decoy.History().Peak, 0)
}
