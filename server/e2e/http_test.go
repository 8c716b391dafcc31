package e2e

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/testkit/tdstest"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tools"
)

const adminToken, northToken = "admin-0123456789abcdef", "north-0123456789abcdef"

// visitor is one client of a shared server.
type visitor struct {
	*client
	base, token, session string
}

func (h *home) serveHTTP(flags ...string) *visitor {
	c := h.spawn(append([]string{"--http", "0"}, flags...)...)
	h.Cleanup(func() { _ = c.cmd.Process.Kill() })
	var found []string
	eventually(h, "the address", func() bool {
		found = regexp.MustCompile(`"url":"(.*?)/mcp"`).FindStringSubmatch(c.stderr.String())
		return found != nil
	})
	return &visitor{client: c, base: found[1]}
}

func teamHome(t *testing.T, entries ...object) *home {
	h := newHome(t, object{"name": "replaced below"})
	writeFile(t, h.file, marshal(object{"connections": entries, "tokens": []object{
		{"name": "admin", "token": adminToken}, {"name": "north", "token": northToken, "groups": []string{"north"}, "readOnly": true},
		{"name": "typo", "token": "typo-0123456789abcdef", "group": "north"},
	}}))
	return h
}

// open leaves the body open until the test ends.
func (v *visitor) open(method, path string, body []byte, headers ...string) *http.Response {
	v.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	v.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, method, v.base+path, bytes.NewReader(body))
	check(v, err)
	headers = append([]string{"Authorization", "Bearer " + v.token, "Mcp-Session-Id", v.session, "Content-Type", "application/json", "Accept", "application/json, text/event-stream"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	check(v, err)
	v.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// do returns the status and the body.
func (v *visitor) do(method, path string, body []byte, headers ...string) string {
	response := v.open(method, path, body, headers...)
	content, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(content))
}

func message(method string, params object) []byte {
	return marshal(object{"jsonrpc": "2.0", "id": lastHTTPID.Add(1), "method": method, "params": params})
}

var lastHTTPID atomic.Int64

func (v *visitor) rpc(method string, params object) string {
	return strings.ReplaceAll(v.do("POST", "/mcp", message(method, params)), `\"`, `"`)
}

func (v *visitor) tool(name string, arguments object) string {
	return v.rpc("tools/call", object{"name": name, "arguments": arguments})
}

func (v *visitor) as(token string) *visitor {
	other := &visitor{client: v.client, base: v.base, token: token}
	hello := message("initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{"elicitation": object{}}, "clientInfo": object{"name": "t", "version": "1"}})
	welcome := other.open("POST", "/mcp", hello)
	_, _ = io.Copy(io.Discard, welcome.Body) // its slot is free only when it has ended
	other.session = welcome.Header.Get("Mcp-Session-Id")
	other.do("POST", "/mcp", marshal(object{"jsonrpc": "2.0", "method": "notifications/initialized"}))
	return other
}

func sampleServer(t *testing.T) *tdstest.Server {
	return tds(t, tdstest.Options{Handler: func(r *tdstest.Request) { tdstest.Samples(r); tdstest.Shop().Answer(r) }})
}

func TestHTTPLetsInOnlyTokens(t *testing.T) {
	v := newHome(t, entry("a", sampleServer(t))).serveHTTP()
	equal(t, v.do("GET", "/health", nil), "200 ok\n")
	for _, path := range []string{"/mcp", "/sse", "/metrics", "/exports/x", "/"} {
		contains(t, v.do("GET", path, nil), "401 ")
	}
	v = v.as(regexp.MustCompile(`connection: (\w+)`).FindStringSubmatch(v.stderr.String())[1])
	contains(t, v.tool("query", object{"connection": "a", "sql": "SELECT TOP 3 * FROM orders", "maxRows": 2}), `"rowCount":2`)
	plan := writeFile(t, filepath.Join(v.dir, "real.sqlplan"), []byte(tdstest.TrivialPlan("SELECT 1")))
	contains(t, v.tool("explain", object{"path": plan}), "opens no path")
	contains(t, v.do("POST", "/mcp", nil, "Host", "rebound.test"), "403 ")
	contains(t, v.do("POST", "/mcp", nil, "Origin", "http://127.0.0.1:1"), "403 ")
	contains(t, v.do("GET", "/metrics", nil), `mssql_mcp_calls_total{tool="query"} 1`, `mssql_mcp_truncations_total{tool="query"} 1`, `mssql_mcp_errors_total{tool="explain"} 1`,
		`mssql_mcp_call_duration_seconds_count{tool="query"} 1`, `mssql_mcp_pool_sessions{connection="a",state="idle"}`, `mssql_mcp_http_rejections_total{status="401"} 5`)
}

func TestHTTPRefusesUnsafeFlags(t *testing.T) {
	h := newHome(t)
	for flags, want := range map[string]string{
		"--http :0": "--tls-cert", "--http :0 --no-auth": "loopback only", "--http 0 --no-auth --behind-tls-proxy": "loopback only",
		"--stateless": "--http", "--http 0 --tls-cert x": "--tls-key", "--http 0 --audit-log " + h.dir: "audit log",
	} {
		out, code := h.run(strings.Fields(flags)...)
		contains(t, out, want)
		equal(t, code > 0, true)
	}
}

func TestHTTPOverTLS(t *testing.T) {
	model := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer model.Close()
	h, pair := teamHome(t), model.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	check(t, err)
	both := writeFile(t, h.file+".pem", append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...))
	response, err := model.Client().Get(h.serveHTTP("--tls-cert", both, "--tls-key", both).base + "/health")
	check(t, err)
	defer response.Body.Close()
	equal(t, response.TLS != nil && response.StatusCode == http.StatusOK, true)
}

func TestALimitedTokenLearnsOfNothingElse(t *testing.T) {
	var reached atomic.Int32
	own, other := sampleServer(t), tds(t, tdstest.Options{Handler: func(r *tdstest.Request) { reached.Add(1); tdstest.Samples(r) }})
	h := teamHome(t, entry("north-prod", own, object{"connectionGroup": "North", "readOnly": false}),
		entry("zebra-prod", other, object{"connectionGroup": "Zebra Ltd", "notes": "zebra notes", "zebraKey": 1}), entry("zebra-loose", other),
		object{"name": "zebra-broken", "connectionGroup": "Zebra Ltd"}, entry("zebra-prod", other, object{"connectionGroup": "North"}))
	h.env = append(h.env, "MSSQL_MCP_TOKEN=typo-0123456789abcdef")
	server := h.serveHTTP()
	admin, north := server.as(adminToken), server.as(northToken)
	contains(t, admin.tool("query", object{"connection": "zebra-prod", "sql": "SELECT TOP 1 * FROM orders"}), `"rowCount":1`)

	sweep := func(name string) string {
		var all strings.Builder
		for _, tool := range tools.All {
			for _, key := range []string{"connection", "group"} {
				arguments := object{}
				for _, arg := range tool.Arguments {
					switch {
					case arg.Name == key || arg.Name == "source" || arg.Name == "target":
						arguments[arg.Name] = name
					case arg.Name == "sampleSeconds":
						arguments[arg.Name] = 0.01
					case arg.Name == "sql":
						arguments[arg.Name] = "SELECT TOP 1 * FROM orders"
					case arg.Required && arg.Name != "connection" && arg.Name != "group":
						arguments[arg.Name] = "orders"
					}
				}
				all.WriteString(north.tool(tool.Name, arguments))
			}
		}
		for _, uri := range []string{url.PathEscape(name), url.PathEscape(name) + "/tables/orders"} {
			all.WriteString(north.rpc("resources/read", object{"uri": "sqlfleet://connections/" + uri}))
		}
		for _, argument := range []string{"connection", "table"} {
			all.WriteString(north.rpc("completion/complete", object{"ref": object{"type": "ref/resource", "uri": "x"}, "argument": object{"name": argument, "value": ""},
				"context": object{"arguments": object{"connection": name}}}))
		}
		all.WriteString(north.rpc("resources/list", nil) + north.do("GET", "/metrics", nil))
		return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(all.String(), url.PathEscape(name), "?"), name, "?"))
	}
	for _, name := range []string{"zebra-prod", "zebra-prd", "Zebra Ltd", "zebra-loose", "zebra-broken", "*", "north-prod,zebra-prod"} {
		learnt := sweep(name)
		if strings.Contains(name, ",") { // an item that is not found is repeated to whoever typed it
			learnt = strings.ReplaceAll(learnt, "zebra-prod", "")
		}
		lacks(t, learnt, "zebra", other.HostPort(), strings.ToLower(filepath.Base(h.file)))
	}
	contains(t, sweep("north-prod"), `"rowcount":1`)
	contains(t, north.tool("query", object{"connection": "zebra-prod", "sql": "x"}), `not found`)
	equal(t, reached.Load(), 1) // by the admin
	contains(t, north.tool("query", object{"connection": "north-prod", "sql": "DELETE orders"}), "your token only reads")
	contains(t, north.tool("list_connections", nil), `"mode":"read-only"`)

	// Sessions and exports are their owner's.
	thief := *north
	thief.session = admin.session
	contains(t, thief.tool("list_connections", nil), "404 ")
	var endpoint string
	_, err := fmt.Fscanf(admin.open("GET", "/sse", nil).Body, "event: endpoint\ndata: %s", &endpoint)
	check(t, err)
	contains(t, north.do("POST", endpoint, message("ping", nil)), "404 ")
	contains(t, admin.do("POST", endpoint, message("ping", nil)), "202 ")
	link := regexp.MustCompile(`"link":"http://[^/]+(.*?)"`).FindStringSubmatch(admin.tool("export_query", object{"connection": "zebra-prod", "sql": "SELECT TOP 2 * FROM orders"}))[1]
	contains(t, admin.do("GET", link, nil), "200 ", "Customer")
	contains(t, north.tool("export_query", object{"connection": "north-prod", "sql": "SELECT 1"}), `"link"`)
	contains(t, north.do("GET", link, nil), "404 ") // though it has a folder by now

	// Tokens reload with the file, and one with a mistake never worked.
	contains(t, server.as("typo-0123456789abcdef").tool("list_connections", nil), "401 ")
	writeFile(t, h.file, marshal(object{"connections": []object{}, "tokens": []object{}}))
	contains(t, north.tool("list_connections", nil), "401 ")
}

func TestHTTPLimitsAndDraining(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	started, release := make(chan bool, 1), make(chan bool)
	slow := tds(t, tdstest.Options{Handler: func(r *tdstest.Request) {
		started <- true
		<-release
		r.Table([]tdstest.Column{tdstest.Col("n", "int")}, []any{7})
	}})
	server := teamHome(t, entry("a", slow, object{"requestTimeout": 0})).serveHTTP("--max-calls", "1")
	v := server.as(adminToken)
	contains(t, v.do("POST", "/mcp", make([]byte, 17<<20), "Expect", "100-continue"), "413 ")
	answer := make(chan string)
	go func() { answer <- v.tool("query", object{"connection": "a", "sql": "SELECT slow"}) }()
	<-started
	contains(t, v.rpc("ping", nil), "429 ")
	check(t, server.cmd.Process.Signal(syscall.SIGTERM))
	eventually(t, "it takes no new request", func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(server.base, "http://"))
		if err == nil {
			_ = conn.Close()
		}
		return err != nil
	})
	close(release)
	contains(t, <-answer, `{"n":7}`)
	server.awaitExit()
	equal(t, server.cmd.ProcessState.ExitCode(), 0)
}

func TestReplicasBehindARoundRobinProxy(t *testing.T) {
	h := teamHome(t, entry("a", sampleServer(t), object{"readOnly": true}), object{"name": "asks", "server": "127.0.0.1"})
	replicas := []*visitor{h.serveHTTP("--stateless"), h.serveHTTP("--stateless")}
	var turn atomic.Int64
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		target, _ := url.Parse(replicas[turn.Add(1)%2].base)
		r.SetURL(target)
	}})
	defer proxy.Close()
	v := (&visitor{client: replicas[0].client, base: proxy.URL}).as(adminToken)
	for range 6 {
		contains(t, v.tool("query", object{"connection": "a", "sql": "SELECT TOP 1 * FROM orders"}), `"rowCount":1`)
	}
	for _, replica := range replicas {
		contains(t, replica.as(adminToken).do("GET", "/metrics", nil), `mssql_mcp_calls_total{tool="query"} 3`)
	}
	contains(t, v.tool("query", object{"connection": "asks", "sql": "DELETE orders"}), "not run", "cannot ask")
}
