// Package xmltree reads plan and deadlock XML into a plain tree, within limits. Its errors quote
// nothing, since the file may be anything.
package xmltree

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// MaxBytes is the largest document that is read.
const MaxBytes = 64 << 20

const maxDepth = 2000

// The reasons to refuse a document.
var (
	ErrTooLarge  = errors.New("it is over the limit of 64 MB")
	ErrTooDeep   = errors.New("it is nested over the limit of 2,000 levels")
	ErrForeign   = errors.New("it is neither an execution plan (.sqlplan) nor a deadlock graph (.xdl)")
	ErrMalformed = errors.New("the XML is not well formed")
	ErrCut       = errors.New("the XML is cut short; save it again whole " +
		"(an SSMS grid cuts long values, and so does sqlcmd without -y 0)")

	errControl  = fmt.Errorf("%w: it has a control character", ErrMalformed)
	errEncoding = errors.New("save the file as UTF-8; it is not UTF-8")
)

// lineError is a fault at a line.
type lineError struct {
	fault error
	line  int
}

func (e lineError) Error() string { return fmt.Sprintf("%v at line %d", e.fault, e.line) }

func (e lineError) Unwrap() error { return e.fault }

// FromLine corrects an error of Parse for a document that starts on a later line of its file.
func FromLine(err error, first int) error {
	if e, ok := errors.AsType[lineError](err); ok {
		return lineError{e.fault, first - 1 + e.line}
	}
	return err
}

// Node is an element. Every method works on nil, so that paths need no checks.
type Node struct {
	Name     string
	Children []*Node
	attrs    []xml.Attr
	text     []byte
}

// controlReference is what SQL Server writes for a control character in a query, and XML forbids.
var controlReference = lazyregexp.New(`&#x0?(?:[0-8BCEF]|1[0-9A-F]);`)

// Parse reads a document with the given root, and returns the root's parent.
func Parse(text, root string) (*Node, error) {
	if len(text) > MaxBytes {
		return nil, ErrTooLarge
	}
	text = strings.TrimLeft(text, "\uFEFF \t\r\n")
	if !strings.HasPrefix(text, "<") {
		return nil, ErrForeign
	}
	if strings.Contains(text, "&#x") {
		text = controlReference().ReplaceAllString(text, " ")
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is decoded already, whatever it declares.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	document := new(Node)
	open := []*Node{document}
	for {
		token, err := decoder.RawToken()
		line, _ := decoder.InputPos()
		if err != nil {
			if errors.Is(err, io.EOF) && len(open) == 1 {
				return document, nil
			}
			if decoder.InputOffset() >= int64(len(text)) {
				return nil, ErrCut
			}
			return nil, lineError{faultOf(err), line}
		}
		top := open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			if top == document && t.Name.Local != root {
				return nil, ErrForeign
			}
			if len(open) > maxDepth {
				return nil, ErrTooDeep
			}
			node := &Node{Name: t.Name.Local, attrs: t.Attr}
			top.Children = append(top.Children, node)
			open = append(open, node)
		case xml.EndElement:
			if t.Name.Local != top.Name {
				return nil, lineError{ErrMalformed, line}
			}
			open = open[:len(open)-1]
		case xml.CharData:
			if top.Children == nil {
				top.text = append(top.text, t...)
			}
		}
	}
}

// faultOf replaces an error of the decoder, which may quote the document, with one of ours.
func faultOf(err error) error {
	switch {
	case strings.Contains(err.Error(), "invalid UTF-8"):
		return errEncoding
	case strings.Contains(err.Error(), "illegal character code"):
		return errControl
	}
	return ErrMalformed
}

// Attr is an attribute, or "".
func (n *Node) Attr(name string) string {
	for i := 0; n != nil && i < len(n.attrs); i++ {
		if n.attrs[i].Name.Local == name {
			return n.attrs[i].Value
		}
	}
	return ""
}

// Attrs lists the attributes.
func (n *Node) Attrs() []xml.Attr {
	if n == nil {
		return nil
	}
	return n.attrs
}

// Number is a numeric attribute, or 0.
func (n *Node) Number(name string) float64 {
	text := n.Attr(name)
	if text == "" {
		return 0
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) {
		return 0
	}
	return max(min(value, 1e100), -1e100) // products of these must stay finite
}

// Flag is a boolean attribute.
func (n *Node) Flag(name string) bool { return n.Attr(name) == "1" || n.Attr(name) == "true" }

// Text is the content of an element that has no children.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return strings.TrimSpace(string(n.text))
}

// Child follows a path of names, taking the first match at each step.
func (n *Node) Child(path ...string) *Node {
	for _, name := range path {
		children := n.All()
		i := slices.IndexFunc(children, func(c *Node) bool { return c.Name == name })
		if i < 0 {
			return nil
		}
		n = children[i]
	}
	return n
}

// All lists the children.
func (n *Node) All() []*Node {
	if n == nil {
		return nil
	}
	return n.Children
}

// Find yields the descendants of a name, in order. It does not look inside a plan's operators,
// so a search from one operator stays within it.
func (n *Node) Find(name string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.find(name, yield) }
}

func (n *Node) find(name string, yield func(*Node) bool) bool {
	for _, child := range n.All() {
		if child.Name == name && !yield(child) {
			return false
		}
		if child.Name != "RelOp" && !child.find(name, yield) {
			return false
		}
	}
	return true
}

// First is the first result of Find, or nil.
func (n *Node) First(name string) *Node {
	for found := range n.Find(name) {
		return found
	}
	return nil
}
