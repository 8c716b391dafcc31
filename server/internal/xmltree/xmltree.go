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

	"github.com/sqlfleet/mcp-sqlserver/server/internal/lazy"
)

// MaxBytes is the largest document that is read.
const MaxBytes = 64 << 20

const maxDepth = 2000

// The reasons to refuse a document unread.
var (
	ErrTooLarge = errors.New("it is over the limit of 64 MB")
	ErrForeign  = errors.New("it is neither an execution plan (.sqlplan) nor a deadlock graph (.xdl)")
)

// Node is an element. Every method works on nil, so that paths need no checks.
type Node struct {
	Name     string
	Children []*Node
	attrs    []xml.Attr
	text     []byte
}

// controlReference is what SQL Server writes for a control character in a query, and XML forbids.
var controlReference = lazy.Regexp(`&#x0?(?:[0-8BCEF]|1[0-9A-F]);`)

// Parse reads a document whose root has one of the names.
func Parse(text string, roots ...string) (*Node, error) {
	if len(text) > MaxBytes {
		return nil, ErrTooLarge
	}
	if text = strings.TrimLeft(text, "\uFEFF \t\r\n"); !strings.HasPrefix(text, "<") {
		return nil, ErrForeign
	}
	if strings.Contains(text, "&#x") {
		text = controlReference().ReplaceAllString(text, " ")
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is decoded already, whatever it declares.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	document := new(Node)
	for open := []*Node{document}; ; {
		token, err := decoder.RawToken()
		top := open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			if top == document && !slices.Contains(roots, t.Name.Local) {
				return nil, ErrForeign
			} else if len(open) > maxDepth {
				return nil, errors.New("it is nested over the limit of 2,000 levels")
			}
			node := &Node{Name: t.Name.Local, attrs: t.Attr}
			top.Children, open = append(top.Children, node), append(open, node)
		case xml.EndElement:
			if open = open[:len(open)-1]; t.Name.Local != top.Name {
				err = errors.New("mismatched")
			}
		case xml.CharData:
			if top.Children == nil {
				top.text = append(top.text, t...)
			}
		}
		switch line, _ := decoder.InputPos(); {
		case err == nil:
		case document.Children == nil:
			return nil, ErrForeign
		case err == io.EOF && len(open) == 1: //nolint:errorlint // returned bare
			return document, nil
		case decoder.InputOffset() >= int64(len(text)):
			return nil, errors.New("the XML is cut short; save it again whole (SSMS cuts long values in a results grid)")
		case strings.Contains(err.Error(), "invalid UTF-8"):
			return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", line)
		default:
			return nil, fmt.Errorf("the XML is not well formed at line %d", line)
		}
	}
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
		if child.Name == name && !yield(child) || child.Name != "RelOp" && !child.find(name, yield) {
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
