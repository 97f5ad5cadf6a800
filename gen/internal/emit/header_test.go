package emit

import (
	"os"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

func TestReadHeader(t *testing.T) {
	for _, c := range []struct{ content, want, problem string }{
		{content: "\ufeff/*\r\nCopyright YEAR.\r\n*/\r\n", want: "/*\nCopyright 2026.\n*/\n"},
		{content: "// A\nCopyright\n", problem: "header.txt:2:1: the header goes into Go files"},
		{content: "/* open\n", problem: "header.txt:1:1: comment not terminated"},
		{content: strings.Repeat("/", maxHeaderSize+1), problem: "too large: the limit is 1 MiB"},
	} {
		cfg := &config.Config{Dir: t.TempDir(), Header: "header.txt", Year: "2026"}
		g := gomega.NewWithT(t)
		g.Expect(os.WriteFile(cfg.Header.File(cfg.Dir), []byte(c.content), 0o644)).To(gomega.Succeed())
		if c.problem == "" {
			g.Expect(GoHeader(cfg, cfg.Header)).To(gomega.Equal(c.want))
			continue
		}
		_, err := GoHeader(cfg, cfg.Header)
		g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(c.problem)))
	}
}
