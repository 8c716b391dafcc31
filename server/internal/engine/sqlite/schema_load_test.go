package sqlite

import (
	"testing"

	"github.com/ncruces/go-sqlite3"
)

func TestTheAllocatorsSizeFunctionIsFound(t *testing.T) {
	conn, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if sizeFunction(conn) == nil {
		t.Error("it has moved; see whether this version of the library still needs loadSchema's correction")
	}
}
