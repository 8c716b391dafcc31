package tdstest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// OrderColumns are the 8 mixed columns of the sample table.
var OrderColumns = []Column{
	Col("id", "int"), Col("customer", "nvarchar(50)"), Col("status", "varchar(20)"), Col("amount", "decimal(12,2)"),
	Col("placed", "datetime2(3)"), Col("paid", "bit"), Col("reference", "uniqueidentifier"), Col("weight", "float"),
}

const distinctOrders = 10_000

var orderRows = sync.OnceValue(func() [][]byte {
	rows := make([][]byte, distinctOrders)
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range rows {
		n := i + 1
		status := []string{"open", "shipped", "cancelled"}[n%3]
		amount := fmt.Sprintf("%d.%02d", n*37%10_000, n%100)
		placed := start.Add(time.Duration(n) * 61_007 * time.Millisecond)
		reference := fmt.Sprintf("%08x-1111-4222-8333-%012x", uint32(n*2654435761), n)
		customer := fmt.Sprint("Customer ", n%977)
		rows[i] = EncodeRow(OrderColumns, n, customer, status, amount, placed, n%2 == 0, reference, float64(n)/7)
	}
	return rows
})

var selectTop = regexp.MustCompile(`(?i)^SELECT TOP \(?(\d+)\)? \* FROM (\w+)`)

// Samples answers SELECT TOP n * FROM one of these, until it is cancelled:
//
//	orders    n rows of OrderColumns
//	wide      n rows of 100 KB
//	huge      one cell of n MB
//	messages  n PRINT messages
//	silence   n rows, then nothing
func Samples(r *Request) {
	found := selectTop.FindStringSubmatch(r.SQL)
	if found == nil {
		return
	}
	n, _ := strconv.Atoi(found[1])
	text := []Column{Col("body", "varchar(max)")}
	switch found[2] {
	case "orders":
		r.Repeat(OrderColumns, orderRows(), n)
	case "wide":
		r.Repeat(text, [][]byte{EncodeRow(text, strings.Repeat("w", 100_000))}, n)
	case "huge":
		r.Table(text, []any{strings.Repeat("h", n*1_000_000)})
	case "messages":
		for i := range n {
			r.Print(fmt.Sprint("message ", i+1))
		}
	case "silence":
		r.Columns(OrderColumns...)
		r.Raw(slices.Concat(orderRows()[:n]...))
		r.Hang()
	}
}

// Repeat writes a result set of n rows, cycling through encoded ones, until it is cancelled.
func (r *Request) Repeat(columns []Column, rows [][]byte, n int) {
	r.Columns(columns...)
	for i := range n {
		if i%16 == 0 && r.Cancelled() {
			return
		}
		r.Raw(rows[i%len(rows)])
	}
	r.Affected(n)
}
