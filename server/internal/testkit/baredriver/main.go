// Command baredriver reads a query's rows with the driver alone, and prints how many milliseconds each
// of some runs took. It is the floor that the benchmark compares us with.
package main

import (
	"database/sql"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	_ "github.com/microsoft/go-mssqldb"
)

func main() {
	db, err := sql.Open("sqlserver", os.Args[1])
	check(err)
	check(db.Ping())
	runs, err := strconv.Atoi(os.Args[3])
	check(err)
	for range runs {
		start := time.Now()
		rows, err := db.Query(os.Args[2])
		check(err)
		for rows.Next() { // decodes every value, and converts none
		}
		check(rows.Err())
		fmt.Println(float64(time.Since(start).Microseconds()) / 1000)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
