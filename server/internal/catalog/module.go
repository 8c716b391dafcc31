package catalog

import (
	"context"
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

// Module reads a module. A source that cannot be read is an error that says why.
func (r Reader) Module(ctx context.Context, o *Object) (*Module, error) {
	return r.flavor().module(ctx, r, o)
}
