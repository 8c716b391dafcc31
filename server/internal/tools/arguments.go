package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/near"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// Argument is one argument of a tool. It comes from a struct field with these tags:
//
//	arg:"name" or arg:"name,required"   help:"..."   enum:"a,b"   min:"1"
//
// With list:"true", a string of comma-separated items may also come as an array.
type Argument struct {
	Name     string   `json:"-"`
	Required bool     `json:"-"`
	Type     string   `json:"type"`
	Help     string   `json:"description,omitempty"`
	Enum     []string `json:"enum,omitempty"`
	min      float64
	list     bool
	field    []int
}

var schemaTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number",
}

func argumentsOf(t reflect.Type) (args []Argument) {
	for _, field := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(field.Tag.Get("arg"), ",")
		if name == "" {
			continue
		}
		kind := field.Type.Kind()
		if kind == reflect.Pointer { // tells zero from absent
			kind = field.Type.Elem().Kind()
		}
		arg := Argument{Name: name, Required: option == "required", Type: schemaTypes[kind], Help: field.Tag.Get("help"), field: field.Index}
		if enum := field.Tag.Get("enum"); enum != "" {
			arg.Enum = strings.Split(enum, ",")
		}
		arg.list = field.Tag.Get("list") != ""
		arg.min, _ = strconv.ParseFloat(field.Tag.Get("min"), 64)
		args = append(args, arg)
	}
	return args
}

// Schema is the tool's input schema, in the plain subset that every client accepts.
func (t *Tool) Schema() json.RawMessage {
	schema := []byte(`{"type":"object","properties":{`)
	var required []string
	for i, arg := range t.Arguments {
		if i > 0 {
			schema = append(schema, ',')
		}
		schema = append(append(result.AppendJSONString(schema, arg.Name), ':'), result.JSON(arg)...)
		if arg.Required {
			required = append(required, arg.Name)
		}
	}
	if schema = append(schema, '}'); required != nil {
		schema = append(append(schema, `,"required":`...), result.JSON(required)...)
	}
	return append(schema, '}')
}

// decodeArguments takes what models send: "50" for 50, null for nothing, max_rows for maxRows.
// It refuses an unknown name, since a mistyped dryRun must not run for real.
func decodeArguments(args []Argument, raw json.RawMessage, into reflect.Value) error {
	var given map[string]any
	if len(raw) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		if decoder.Decode(&given) != nil {
			return errors.New("the arguments must be a JSON object")
		}
	}
	seen := make([]bool, len(args))
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(args, func(a Argument) bool { return strings.EqualFold(a.Name, strings.ReplaceAll(name, "_", "")) })
		switch value := given[name]; {
		case i < 0 && slices.ContainsFunc(args, func(a Argument) bool { return a.Required }):
			return unknownArgument(name, args)
		case i < 0 || value == nil || value == "" && args[i].Type == "string": // some clients send a dummy where nothing is required
		case seen[i]:
			return fmt.Errorf("argument %q is given twice", args[i].Name)
		default:
			if err := args[i].assign(into.FieldByIndex(args[i].field), value); err != nil {
				return fmt.Errorf("argument %q must be %w", args[i].Name, err)
			}
			seen[i] = true
		}
	}
	for i, arg := range args {
		if arg.Required && !seen[i] {
			return fmt.Errorf("argument %q is required", arg.Name)
		}
	}
	return nil
}

func unknownArgument(name string, args []Argument) error {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Name
	}
	return fmt.Errorf("unknown argument %.60q.%s The arguments are: %s", name, near.Hint(near.Names(name, names, 1)), strings.Join(names, ", "))
}

func (a *Argument) assign(field reflect.Value, value any) error {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	text, isText := value.(string)
	if items, isList := value.([]any); isList && a.list {
		for _, item := range items {
			text, isText = text+fmt.Sprint(item)+",", true
		}
	}
	switch a.Type {
	case "string":
		if a.Enum != nil {
			if text = strings.ToLower(text); !slices.Contains(a.Enum, text) {
				return errors.New("one of: " + strings.Join(a.Enum, ", "))
			}
		} else if !isText {
			return errors.New("a string")
		}
		field.SetString(text)
	case "boolean":
		flag, err := strconv.ParseBool(fmt.Sprint(value))
		if err != nil {
			return errors.New("true or false")
		}
		field.SetBool(flag)
	default:
		n, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
		switch valid := err == nil && n >= a.min; {
		case a.Type == "number" && valid:
			field.SetFloat(min(n, 1e9))
		case a.Type == "number":
			return fmt.Errorf("a number, at least %v", a.min)
		case valid && n == math.Trunc(n):
			field.SetInt(int64(min(n, 1<<53)))
		default:
			return fmt.Errorf("a whole number, at least %v", a.min)
		}
	}
	return nil
}
