package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// connectionStringKeys maps a key, in lower case and without spaces, to its setting.
var connectionStringKeys = map[string]string{
	"server": "server", "datasource": "server", "address": "server", "addr": "server", "networkaddress": "server",
	"port": "port", "portnumber": "port", "instancename": "instanceName",
	"database": "database", "initialcatalog": "database", "databasename": "database",
	"user": "user", "userid": "user", "uid": "user", "username": "user", "password": "password", "pwd": "password",
	"domain": "domain", "integratedsecurity": "trustedConnection", "trusted_connection": "trustedConnection",
	"authentication": "authentication", "fedauth": "authentication", "serverspn": "serverSpn",
	"encrypt": "encrypt", "trustservercertificate": "trustServerCertificate",
	"hostnameincertificate": "hostNameInCertificate", "certificate": "caFile", "servercertificate": "caFile", "tlsmin": "tlsMinVersion",
	"connecttimeout": "connectionTimeout", "connectiontimeout": "connectionTimeout", "timeout": "connectionTimeout",
	"logintimeout": "connectionTimeout", "dialtimeout": "connectionTimeout", "commandtimeout": "requestTimeout",
	"applicationname": "appName", "appname": "appName", "app": "appName", "workstationid": "workstationId", "wsid": "workstationId",
	"applicationintent": "readOnlyIntent", "multisubnetfailover": "multiSubnetFailover", "packetsize": "packetSize",
	"maxpoolsize": "pool.max", "language": "language", "currentlanguage": "language",
	"driver": "", "provider": "", "persistsecurityinfo": "", "multipleactiveresultsets": "", "mars_connection": "",
	"pooling": "", "minpoolsize": "", "connectretrycount": "", "connectretryinterval": "", "enlist": "",
}

var connectionStringLogins = map[string]LoginType{
	"sqlpassword": SQLLogin, "activedirectorypassword": EntraPassword, "activedirectorydefault": EntraDefault,
	"activedirectoryintegrated": EntraDefault, "activedirectoryinteractive": EntraInteractive,
	"activedirectorymsi": EntraVM, "activedirectorymanagedidentity": EntraVM, "activedirectoryazcli": EntraCLI,
	"activedirectoryserviceprincipal": EntraSecret,
}

type pair struct{ key, value string }

// connectionString reads an ADO.NET, ODBC or URL string as settings. It is split before its
// references are expanded, so a password that holds ; or @ stays a password.
func (r *reader) connectionString(value any) settings {
	const key = "connectionString"
	text, ok := value.(string)
	if !ok {
		if value != nil {
			r.fail("%q must be text in double quotes", key)
		}
		return nil
	}
	var references []string // placeholder, reference, ...
	if reference().FindString(text) == text {
		text, _ = r.expand(key, text).(string)
	} else {
		text = reference().ReplaceAllStringFunc(text, func(ref string) string {
			references = append(references, fmt.Sprintf("\uE000%d\uE001", len(references)), ref)
			return references[len(references)-2]
		})
	}
	pairs, err := splitConnectionString(strings.TrimSpace(text))
	if err != nil {
		r.fail("%q: %v", key, err)
		r.waiting[key] = true
	}
	found := settings{}
	restore := strings.NewReplacer(references...)
	for i, p := range pairs {
		setting, known := connectionStringKeys[squeeze(p.key)]
		if !known {
			// Not named: it may be the rest of a password that holds a semicolon.
			r.warn("part %d of %q is not supported and is ignored; a value that holds ; needs quotes around it", i+1, key)
		}
		if references != nil {
			if p.value, ok = r.expand(key, restore.Replace(p.value)).(string); !ok {
				continue
			}
		}
		if setting != "" {
			found[setting] = r.connectionStringValue(setting, p.value)
		}
	}
	adaptLogin(found)
	return found
}

func squeeze(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }

func (r *reader) connectionStringValue(setting, value string) any {
	word := squeeze(value)
	yes := slices.Contains([]string{"true", "yes", "1", "sspi", "mandatory"}, word)
	no := slices.Contains([]string{"false", "no", "0", "optional"}, word)
	switch setting {
	case "encrypt":
		if no {
			return LoginOnly
		} else if word == "disable" {
			return Unencrypted
		} else if word == "strict" {
			return Strict
		}
		fallthrough
	case "trustServerCertificate", "trustedConnection", "multiSubnetFailover":
		if !yes && !no {
			r.fail(`%s in "connectionString" must be true or false`, setting)
		}
		return yes
	case "readOnlyIntent":
		return word == "readonly"
	case "connectionTimeout", "requestTimeout": // seconds here
		if seconds, err := strconv.Atoi(word); err == nil {
			return number(strconv.Itoa(seconds * 1000))
		}
	case "authentication":
		if login, ok := connectionStringLogins[word]; ok {
			return literal(login)
		}
	}
	return literal(value)
}

// adaptLogin moves the user and password to where an application's login keeps them.
func adaptLogin(s settings) {
	switch s["authentication"] {
	case literal(EntraSecret):
		user, _ := s["user"].(literal)
		client, tenant, _ := strings.Cut(string(user), "@")
		s["clientId"], s["tenantId"], s["clientSecret"] = literal(client), literal(tenant), s["password"]
	case literal(EntraVM), literal(EntraDefault):
		s["clientId"] = s["user"]
	}
}

func splitConnectionString(text string) ([]pair, error) {
	if rest, ok := cutPrefixFold(text, "sqlserver://"); ok {
		return splitURL(rest, false)
	}
	if rest, ok := cutPrefixFold(text, "mssql://"); ok {
		return splitURL(rest, true)
	}
	if rest, ok := cutPrefixFold(text, "jdbc:sqlserver://"); ok {
		return splitPairs("server=" + rest)
	}
	text, _ = cutPrefixFold(text, "odbc:")
	return splitPairs(text)
}

func cutPrefixFold(text, prefix string) (rest string, found bool) {
	if len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
		return text[len(prefix):], true
	}
	return text, false
}

// splitPairs reads key=value; parts. A value may be in "quotes", 'quotes' or {braces}, with the
// closing character doubled inside.
func splitPairs(text string) (pairs []pair, _ error) {
	for text = strings.TrimLeft(text, "; \r\n\t"); text != ""; text = strings.TrimLeft(text, "; \r\n\t") {
		key, rest, ok := strings.Cut(text, "=")
		if !ok || strings.Contains(key, ";") {
			return nil, fmt.Errorf("part %d has no =; a value that holds ; needs quotes around it", len(pairs)+1)
		}
		var value string
		if rest = strings.TrimLeft(rest, " \t"); rest != "" && strings.Contains(`"'{`, rest[:1]) {
			if value, text, ok = cutQuoted(rest); !ok {
				return nil, fmt.Errorf("the quotes or braces in part %d do not close at its end", len(pairs)+1)
			}
		} else {
			value, text, _ = strings.Cut(rest, ";")
			value = strings.TrimSpace(value)
		}
		pairs = append(pairs, pair{key, value})
	}
	return pairs, nil
}

func cutQuoted(text string) (value, rest string, ok bool) {
	closing := strings.Replace(text[:1], "{", "}", 1)
	for i := 1; i < len(text); i++ {
		if text[i] != closing[0] {
			continue
		}
		if !strings.HasPrefix(text[i+1:], closing) {
			rest = strings.TrimSpace(text[i+1:])
			return strings.ReplaceAll(text[1:i], closing+closing, closing), rest, rest == "" || rest[0] == ';'
		}
		i++
	}
	return "", "", false
}

var errURL = errors.New("it is not a valid URL; write @ / ? % and & in a password as %40 %2F %3F %25 and %26")

// splitURL reads user:password@host:port/instance?key=value. In node-mssql's mssql:// form the
// path is the database. net/url is no use here: it refuses a reference as host or port.
func splitURL(text string, pathIsDatabase bool) (pairs []pair, failure error) {
	add := func(key, escaped string) {
		value, err := url.PathUnescape(escaped)
		if err != nil {
			failure = errURL
		}
		pairs = append(pairs, pair{key, value})
	}
	text, query, _ := strings.Cut(text, "?")
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		user, password, _ := strings.Cut(text[:at], ":")
		add("user", user)
		add("password", password)
		text = text[at+1:]
	} else if strings.Contains(query, "@") && strings.Contains(text, ":") && !strings.Contains(strings.Split(query, "@")[0], "=") {
		return nil, errURL // a ? in the password
	}
	address, path, _ := strings.Cut(text, "/")
	if pathIsDatabase {
		add("database", path)
	} else if colon := strings.LastIndexByte(address, ':'); path != "" && colon > strings.LastIndexByte(address, ']') {
		address = address[:colon] + `\` + path + "," + address[colon+1:]
	} else if path != "" {
		address += `\` + path
	}
	add("server", address)
	for part := range strings.SplitSeq(query, "&") {
		if key, value, ok := strings.Cut(strings.ReplaceAll(part, "+", " "), "="); ok {
			add(strings.ReplaceAll(key, "%20", " "), value)
		}
	}
	if failure != nil {
		return nil, failure
	}
	return pairs, nil
}
