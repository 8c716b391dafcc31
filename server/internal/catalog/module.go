package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// Module is the source and signature of a procedure, view, function or trigger.
type Module struct {
	Definition string
	Parameters []Parameter
	Returns    string
}

// Parameter is a module's parameter.
type Parameter struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Output bool   `json:"output,omitempty"`
}

// compiledTypes are the modules written in .NET or built into the server.
var compiledTypes = []string{"PC", "FS", "FT", "AF", "TA", "X"}

// Module reads a module. A source that cannot be read is an error that says why.
func (r Reader) Module(ctx context.Context, o *Object) (*Module, error) {
	if r.Dialect != tsql.Dialect { // the source has the parameters
		err := r.Load(ctx, o, Sources)
		return &Module{Definition: o.Definition}, err
	}
	var source []struct {
		Definition string
		Encrypted  bool
	}
	var parameters []struct {
		dataType
		ParameterID int
		Name        string
		Output      bool
	}
	switch err := r.fetch(ctx, []string{"module"}, r.IDs(o), &source, &parameters); {
	case err != nil:
		return nil, err
	case len(source) == 1 && source[0].Definition != "":
	case slices.Contains(compiledTypes, o.Type):
		return nil, fmt.Errorf("%s is compiled code (CLR or extended), and has no T-SQL source", o.FullName())
	case len(source) == 1 && source[0].Encrypted:
		return nil, fmt.Errorf("%s was created WITH ENCRYPTION, so no permission reveals its source; ask the person for the original script", o.FullName())
	default:
		return nil, fmt.Errorf("the login lacks permission to see the source of %s; it needs: %s", o.FullName(), r.grantViewDefinition())
	}
	module := &Module{Definition: source[0].Definition}
	for _, p := range parameters {
		if p.ParameterID == 0 {
			module.Returns = p.String()
		} else {
			module.Parameters = append(module.Parameters, Parameter{p.Name, p.String(), p.Output})
		}
	}
	return module, nil
}
