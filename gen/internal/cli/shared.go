package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/report/progress"
)

// format is the value of -o.
type format struct {
	name    string
	allowed []string
}

// addFormatFlag gives cmd a flag -o that takes text, which is the default, and some other formats.
func addFormatFlag(cmd *cobra.Command, others ...string) *format {
	f := &format{name: "text", allowed: append([]string{"text"}, others...)}
	cmd.Flags().VarP(f, "output", "o", f.choices())
	return f
}

func (f *format) choices() string {
	last := len(f.allowed) - 1
	return strings.Join(f.allowed[:last], ", ") + " or " + f.allowed[last]
}

func (f *format) String() string { return f.name }

func (f *format) Type() string { return "string" }

func (f *format) Set(name string) error {
	if !slices.Contains(f.allowed, name) {
		return fmt.Errorf("want %s", f.choices())
	}
	f.name = name
	return nil
}

// withProgress does some work that shows its status on a terminal, and erases that line at the end.
func withProgress[Result any](cmd *cobra.Command, work func(status func(string)) (Result, error)) (Result, error) {
	line := progress.Start(cmd.ErrOrStderr())
	defer line.Stop()
	return work(line.Set)
}

// exitWith returns what ends a command that has written its result.
func exitWith(writeErr error, hasFindings bool) error {
	if writeErr == nil && hasFindings {
		return errReported
	}
	return writeErr
}
