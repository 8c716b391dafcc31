package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

type pair struct{ key, value string }

// form is a family of connection strings.
type form struct {
	engine string            // the engine that the form implies, if any
	keys   map[string]string // besides connectionStringKeys
}

var (
	sqlServerForm = form{engine: "sqlserver"}
	prismaForm    = form{engine: "sqlserver", keys: prismaKeys}
	postgresForm  = form{engine: "postgres", keys: postgresKeys}
)

func (f form) setting(key string) (setting string, known bool) {
	if setting, known := f.keys[squeeze(key)]; known {
		return setting, true
	}
	setting, known = connectionStringKeys[squeeze(key)]
	return setting, known
}

var (
	// urlScheme allows for SQLAlchemy's postgresql+psycopg://.
	urlScheme = lazyregexp.New(`(?i)^((?:jdbc:)?[a-z]+)(?:\+\w+)?://`)

	errScheme = errors.New("a URL must start with sqlserver://, mssql://, postgresql:// or postgres://, " +
		"or be JDBC's for SQL Server or PostgreSQL")
	errURL = errors.New("it is not a valid URL; write @ / ? % and & in a password as %40 %2F %3F %25 and %26")
)

// splitConnectionString finds a string's form, and splits it into keys and values. If the text could be
// for either engine, the entry's engine decides.
func splitConnectionString(text, engine string) (form, []pair, error) {
	if match := urlScheme().FindStringSubmatch(text); match != nil {
		return splitByScheme(strings.ToLower(match[1]), text[len(match[0]):])
	}
	if pairs, ok := splitKeywords(text); ok {
		return postgresForm, pairs, nil
	}
	text, _ = cutPrefixFold(text, "odbc:")
	pairs, err := splitPairs(text)
	isNpgsql := slices.ContainsFunc(pairs, func(p pair) bool { return squeeze(p.key) == "host" })
	if engine == postgresForm.engine || engine == "" && isNpgsql {
		return postgresForm, pairs, err
	}
	return form{}, pairs, err
}

func splitByScheme(scheme, rest string) (form, []pair, error) {
	switch {
	case scheme == "sqlserver" && isPrisma(rest):
		pairs, err := splitPrisma(rest)
		return prismaForm, pairs, err
	case scheme == "sqlserver" || scheme == "mssql":
		pairs, err := splitURL(scheme, rest, sqlServerForm)
		return sqlServerForm, pairs, err
	case scheme == "jdbc:sqlserver":
		pairs, err := splitPairs("server=" + rest)
		return sqlServerForm, pairs, err
	case scheme == "postgres" || scheme == "postgresql" || scheme == "jdbc:postgresql":
		pairs, err := splitURL(scheme, rest, postgresForm)
		return postgresForm, pairs, err
	}
	return form{}, nil, errScheme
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
	for {
		text = strings.TrimLeft(text, "; \r\n\t")
		if text == "" {
			return pairs, nil
		}
		key, rest, ok := strings.Cut(text, "=")
		if !ok || strings.Contains(key, ";") {
			return nil, fmt.Errorf("part %d has no =; a value that holds ; needs quotes around it", len(pairs)+1)
		}
		var value string
		rest = strings.TrimLeft(rest, " \t")
		if rest != "" && strings.Contains(`"'{`, rest[:1]) {
			value, text, ok = cutQuoted(rest)
			if !ok {
				return nil, fmt.Errorf("the quotes or braces in part %d do not close at its end", len(pairs)+1)
			}
		} else {
			value, text, _ = strings.Cut(rest, ";")
			value = strings.TrimSpace(value)
		}
		pairs = append(pairs, pair{key, value})
	}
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

var (
	prismaAddress = lazyregexp.New(`^(?:\[[^\]]*\]|\{[^}]*\}|[^;:@/?])*(?::[\d\x{E000}\x{E001}]+)?;`)
	prismaKey     = lazyregexp.New(`;([^;=]+)=`)
	prismaPart    = lazyregexp.New(`^[;\s]*([^;=]+)=((?:\{[^}]*\}|[^;{])*)(?:;|$)`)
	prismaEscape  = lazyregexp.New(`\{([^}]*)\}`)
)

// isPrisma tells host:1433;password=p@ss from user:1433;x@host, a URL whose password holds a semicolon.
func isPrisma(text string) bool {
	if !prismaAddress().MatchString(text) {
		return false
	}
	for _, match := range prismaKey().FindAllStringSubmatch(text, -1) {
		if _, known := prismaForm.setting(match[1]); known {
			return true
		}
	}
	return !strings.Contains(text, "@")
}

// splitPrisma reads host\instance:port;key=value. Braces escape any piece of a value, and quotes are plain text.
func splitPrisma(text string) (pairs []pair, _ error) {
	text = "server=" + strings.TrimRight(text, "; \r\n\t")
	for text != "" {
		match := prismaPart().FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("part %d is not key=value; a value that holds ; or { needs {braces} around it",
				len(pairs)+1)
		}
		pairs = append(pairs, pair{match[1], prismaEscape().ReplaceAllString(strings.TrimSpace(match[2]), "$1")})
		text = text[len(match[0]):]
	}
	return pairs, nil
}

var libpqKeyword = lazyregexp.New(`(?s)^([a-z_]+)\s*=\s*(?:'((?:\\.|[^\\'])*)'|((?:\\.|[^\\'\s])+))(?:\s+|$)`)

// splitKeywords reads libpq's host=h dbname=d, and reports whether the text is that.
func splitKeywords(text string) (pairs []pair, ok bool) {
	for text != "" {
		match := libpqKeyword().FindStringSubmatch(text)
		if match == nil {
			return nil, false
		}
		key, quoted, bare := match[1], match[2], match[3]
		if key != "password" && strings.Contains(bare, ";") {
			return nil, false
		}
		ok = ok || key == "host" || key == "dbname"
		pairs = append(pairs, pair{key, dropBackslashes(quoted + bare)})
		text = text[len(match[0]):]
	}
	return pairs, ok
}

var backslashed = lazyregexp.New(`(?s)\\(.)`)

func dropBackslashes(text string) string { return backslashed().ReplaceAllString(text, "$1") }

// splitURL reads user:password@host:port/path?key=value. net/url is no use here: it refuses a
// reference as host or port.
func splitURL(scheme, text string, f form) ([]pair, error) {
	text, query, _ := strings.Cut(text, "?")
	var user, password string
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		user, password, _ = strings.Cut(text[:at], ":")
		text = text[at+1:]
	}
	address, path, _ := strings.Cut(text, "/")
	if scheme == "sqlserver" { // where the path is the instance
		address = withInstance(address, path)
		path = ""
	}
	pairs := []pair{{"user", user}, {"password", password}, {"database", path}, {"server", address}}
	if f.engine == postgresForm.engine && !strings.Contains(address, ",") {
		host, port := cutPort(address) // each can be given again in the query
		pairs[len(pairs)-1].value = host
		pairs = append(pairs, pair{"port", port})
	}
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return p.value == "" })
	for part := range strings.SplitSeq(query, "&") {
		// To libpq a plus is a plus. Other clients write a space so, which matters in options.
		if !strings.HasPrefix(scheme, "postgres") || strings.HasPrefix(part, "options=") {
			part = strings.ReplaceAll(part, "+", " ")
		}
		key, value, hasValue := strings.Cut(part, "=")
		key = strings.ReplaceAll(key, "%20", " ")
		if _, known := f.setting(key); !known && strings.Contains(part, "@") {
			return nil, errURL // a ? in the password, whose start would be taken for the host
		}
		if hasValue {
			pairs = append(pairs, pair{key, value})
		}
	}
	for i, p := range pairs {
		value, err := url.PathUnescape(p.value)
		if err != nil {
			return nil, errURL
		}
		pairs[i].value = value
	}
	return pairs, nil
}

func cutPort(address string) (host, port string) {
	colon := strings.LastIndexByte(address, ':')
	if colon <= strings.LastIndexByte(address, ']') {
		return address, ""
	}
	return address[:colon], address[colon+1:]
}

func withInstance(address, instance string) string {
	if instance == "" {
		return address
	}
	host, port := cutPort(address)
	return strings.TrimSuffix(host+`\`+instance+","+port, ",")
}
