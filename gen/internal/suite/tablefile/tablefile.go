// Package tablefile writes a table of cases as a Go test file, and reads one back without compiling it.
//
// The file is one table.Suite literal, with a line for each row, so that a reviewer sees which cases a change to
// the API has changed. A long value is not spelt out: a list of 5,000 ports is written as
//
//	"[" + table.Series(`{"port":#}`, 5000) + "]"
//
// Read evaluates just that much of Go: literals, +, strings.Repeat and table.Series.
package tablefile

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Table is what one file holds.
type Table struct {
	table.Suite
	// Gaps says which cases are lacking and why. Each is a comment above the field with that index.
	Gaps map[int][]string
}

// Name returns the file of a kind's table, relative to the project's folder.
func Name(cfg *config.Config, kind *model.Kind) string {
	// Dots, since go build reads a name that ends in _windows or _arm as a constraint.
	return cfg.Output.Tests.Join(fmt.Sprintf("zz_generated.%s.%s.%s_test.go", kind.Plural, kind.Version, kind.Group))
}

// examplePrefix is how the file's format marks an example. It is in the name, where go test -run can select it.
const examplePrefix = "example "

// MarkAsExample records in a row that an author wrote it.
func MarkAsExample(row *table.Case) { row.Name = examplePrefix + row.Name }

// IsExample reports whether a row that was read from a file has that mark.
func IsExample(row *table.Case) bool { return strings.HasPrefix(row.Name, examplePrefix) }

// JSON encodes a raw JSON value as a row has it: on one line, with its keys in order.
func JSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("encoding a raw JSON value: %v", err))
	}
	return strings.TrimSuffix(out.String(), "\n")
}
