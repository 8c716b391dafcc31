package sqlite

import (
	"reflect"
	"runtime"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// SQLite gives a hash table at most 1,024 bytes of buckets, and rebuilds it at each insert unless
// its allocator reports exactly that size. The library's allocator reports a little more, so reading
// a schema takes quadratic time: 20 s for 20,000 tables. While the schema is read, we make it report
// what was asked for. Only the parser runs then, and to it a smaller report means only an earlier realloc.

const bucketBytes, allocatorSlack = 1024, 32

// loadSchema reads the schema, which also proves that the file is a database.
func loadSchema(conn *sqlite3.Conn) error {
	if slot := sizeFunction(conn); slot != nil {
		actual := (*slot).(func(int32) int32)
		defer func() { *slot = actual }()
		*slot = func(block int32) int32 {
			size := actual(block)
			if bucketBytes < size && size < bucketBytes+allocatorSlack {
				return bucketBytes
			}
			return size
		}
	}
	return conn.Exec("SELECT 1 FROM sqlite_schema LIMIT 1")
}

// sizeFunction finds where SQLite looks up the function that gives a block's size. It is nil if a
// new version of the library has moved it, which costs only time, and fails a test.
func sizeFunction(conn *sqlite3.Conn) (slot *any) {
	var functions []any
	reach := func(env *sqlite3.ExtEnv) noExtension {
		functions = *env.X__indirect_function_table()
		return noExtension{}
	}
	//nolint:staticcheck // the method that replaces it needs Go 1.27
	if sqlite3.ExtensionInit(conn, reach, func() (_, _, _, _ int64) { return }) != nil {
		return nil
	}
	for i, entry := range functions {
		function, fits := entry.(func(int32) int32)
		if fits && strings.Contains(runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name(), "._sqlite3MemSize") {
			return &functions[i]
		}
	}
	return nil
}

// noExtension adds nothing. Loading it is the library's way to hand out its table of functions.
type noExtension struct{}

func (noExtension) Xsqlite3_extension_init(_, _, _ int32) int32 { return 0 } //nolint:staticcheck // the library's name
