package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/testkit/tdstest"
)

// identityService stands in for Entra ID and for App Service's managed identity. Each token
// spells out what it was issued for.
func identityService(issued *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		tenant, path, _ := strings.Cut(r.URL.Path[1:], "/")
		base := "https://" + r.Host + "/" + tenant
		var answer object
		switch {
		case tenant == "msi":
			issued.Add(1)
			answer = object{"access_token": "msi " + r.FormValue("client_id"), "expires_on": fmt.Sprint(time.Now().Unix() + 3600), "resource": r.FormValue("resource")}
		case strings.HasSuffix(path, "openid-configuration"):
			answer = object{"issuer": base + "/v2.0", "token_endpoint": base + "/token", "authorization_endpoint": base + "/authorize"}
		case strings.Contains(strings.ToLower(path), "userrealm"):
			answer = object{"account_type": "Managed", "domain_name": "test", "cloud_instance_name": "test", "cloud_audience_urn": "test"}
		case r.FormValue("client_secret")+r.FormValue("password")+r.FormValue("code") != "hunter2" || !strings.Contains(r.FormValue("scope"), "database.windows.net"):
			w.WriteHeader(http.StatusBadRequest)
			answer = object{"error": "invalid_grant", "error_description": "AADSTS50126: wrong credentials"}
		default:
			issued.Add(1)
			claims := base64.RawURLEncoding.EncodeToString(marshal(object{"uid": "u", "utid": tenant, "tid": tenant, "oid": "u", "preferred_username": "u"}))
			answer = object{"access_token": fmt.Sprint(r.FormValue("grant_type"), " ", tenant), "expires_in": 3600, "client_info": claims, "id_token": "e30." + claims + "."}
		}
		_, _ = w.Write(marshal(answer))
	}
}

func entraHome(t *testing.T, server *tdstest.Server, kind string, options object) (h *home, issued *atomic.Int32) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in's certificate can be trusted for one process only on Linux")
	}
	issued = new(atomic.Int32)
	secure, plain := httptest.NewTLSServer(identityService(issued)), httptest.NewServer(identityService(issued))
	t.Cleanup(secure.Close)
	t.Cleanup(plain.Close)
	h = newHome(t, entry("a", server, object{"user": nil, "password": nil, "authentication": object{"type": "azure-active-directory-" + kind, "options": options}}))
	ca := writeFile(t, filepath.Join(h.dir, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
	// Every way to an identity leads to loopback, and the proxy refuses anything else.
	h.env = append(h.env, "SSL_CERT_FILE="+ca, "AZURE_AUTHORITY_HOST="+secure.URL, "IDENTITY_ENDPOINT="+plain.URL+"/msi", "IDENTITY_HEADER=x",
		"HTTPS_PROXY=http://127.0.0.1:1", "HTTP_PROXY=http://127.0.0.1:1", "PATH="+h.dir)
	return h, issued
}

func azureSQL(t *testing.T) *tdstest.Server {
	return tds(t, tdstest.Options{Authority: "https://login.windows.net/from-server", Resource: "https://database.windows.net/"})
}

func (h *home) addProgram(name, script string) {
	check(h, os.Chmod(writeFile(h, filepath.Join(h.dir, name), []byte("#!/bin/sh\n"+script)), 0o700))
}

// signsInOnce checks two logins, which must share one token.
func signsInOnce(c *client, server *tdstest.Server, token string) {
	c.works("a")
	c.ok(c.query("a", "SELECT 1", object{"database": "second"}))
	equal(c, []string{server.History().Logins[0].Token, lastLogin(server).Token, lastLogin(server).Password}, []string{token, token, ""})
}

func TestEntraLogins(t *testing.T) {
	for _, each := range []struct {
		kind, token string
		options     object
		env         []string
	}{
		{"password", "password from-server", object{"userName": "u@test", "password": "hunter2"}, nil},
		{"service-principal-secret", "client_credentials own", object{"clientId": "c", "clientSecret": "hunter2", "tenantId": "own"}, nil},
		{"msi-vm", "msi ", nil, nil},
		{"msi-app-service", "msi c", object{"clientId": "c"}, nil},
		{"default", "msi c", object{"clientId": "c"}, nil},
		{"default", "client_credentials env", nil, []string{"AZURE_TENANT_ID=env", "AZURE_CLIENT_ID=c", "AZURE_CLIENT_SECRET=hunter2"}},
	} {
		t.Run(each.kind, func(t *testing.T) {
			server := azureSQL(t)
			h, issued := entraHome(t, server, each.kind, each.options)
			h.env = append(h.env, each.env...)
			signsInOnce(h.start(), server, each.token)
			equal(t, issued.Load(), 1)
		})
	}
}

func TestEntraAccessToken(t *testing.T) {
	server := azureSQL(t)
	h, _ := entraHome(t, server, "access-token", object{"token": "given"})
	signsInOnce(h.start(), server, "given")
}

func TestAzureCLI(t *testing.T) {
	server := azureSQL(t)
	h, _ := entraHome(t, server, "cli", nil)
	h.addProgram("az", fmt.Sprintf(`echo "$*" >> "$HOME/calls"; echo '{"accessToken":"cli","expires_on":%d}'`, time.Now().Unix()+3600))
	signsInOnce(h.start(), server, "cli")
	calls, _ := os.ReadFile(filepath.Join(h.dir, "calls"))
	equal(t, strings.Count(string(calls), "database.windows.net"), 1)
}

func TestEntraInteractive(t *testing.T) {
	server := azureSQL(t)
	h, issued := entraHome(t, server, "interactive", nil)
	h.addProgram("xdg-open", `echo "a browser that prints"; echo "$1" > "$HOME/page"`)
	c := h.start()
	var page []byte
	// On a busy machine the time can run out before the login has begun.
	eventually(t, "a call times out while the login goes on", func() bool {
		r := c.fails(c.query("a", "SELECT 1", object{"timeoutSeconds": 0.3}))
		return strings.Contains(r.text, "still connecting")
	})
	eventually(t, "the browser opens", func() bool {
		page, _ = os.ReadFile(filepath.Join(h.dir, "page"))
		return strings.HasSuffix(string(page), "\n")
	})
	address, err := url.Parse(strings.TrimSpace(string(page)))
	check(t, err)
	back, err := http.PostForm(address.Query().Get("redirect_uri"), url.Values{"code": {"hunter2"}, "state": address.Query()["state"]})
	check(t, err)
	check(t, back.Body.Close())
	signsInOnce(c, server, "authorization_code from-server")
	equal(t, issued.Load(), 1)
}

func TestEntraFailures(t *testing.T) {
	h, _ := entraHome(t, azureSQL(t), "password", object{"userName": "u@test", "password": "wrong"})
	h.expect(1, args("--check"), "no token from Entra ID", "AADSTS50126")

	greedy := tds(t, tdstest.Options{Authority: "https://login.windows.net/t", Resource: "https://management.test/"})
	h, issued := entraHome(t, greedy, "msi-vm", nil)
	h.expect(1, args("--check"), "not a SQL service")
	equal(t, issued.Load(), 0)

	lying := tds(t, tdstest.Options{Authority: "https://127.0.0.1:1/t", Resource: "https://database.windows.net/"})
	h, _ = entraHome(t, lying, "password", object{"userName": "u@test", "password": "hunter2"})
	h.env = append(h.env, "AZURE_AUTHORITY_HOST=")
	h.expect(1, args("--check"), "not Microsoft's")
}
