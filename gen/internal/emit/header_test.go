package emit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

func TestReadHeader(t *testing.T) {
	for _, c := range []struct{ content, want, problem string }{
		{content: "\ufeff/*\r\nCopyright YEAR.\r\n*/\r\n", want: "/*\nCopyright 2026.\n*/\n"},
		{content: "// A\nCopyright\n", problem: "header.txt:2:1: the header goes into Go files"},
		{content: "/* open\n", problem: "header.txt:1:1: comment not terminated"},
		{content: strings.Repeat("// long\n", maxHeaderSize), problem: "too large"},
	} {
		cfg := &config.Config{Dir: t.TempDir(), Header: "header.txt", Year: "2026"}
		if err := os.WriteFile(filepath.Join(cfg.Dir, cfg.Header), []byte(c.content), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := readHeader(cfg)
		if c.problem == "" && (err != nil || got != c.want) || c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("%.30q: got %q, %v; want %q, %q", c.content, got, err, c.want, c.problem)
		}
	}
}
