package manifest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

func TestAliasesPastTheLimit(t *testing.T) {
	aliases := func(n int) string {
		return "a: &a " + strings.Repeat("x", MiB/4) + "\nb: [" + strings.Repeat("*a, ", n) + "]\n"
	}
	for name, text := range map[string]string{
		"one long string":     aliases(3000),
		"beside JSON's slash": aliases(3000) + `c: "\/"`,
		"a loop":              "a: 1\nb: &b [*b]\n",
	} {
		_, err := Parse("f", []byte(text))
		gomega.NewWithT(t).Expect(err).To(gomega.MatchError(gomega.MatchRegexp(
			`^f:2:\d+: input is too large: the limit for what YAML aliases expand to is 32 MiB$`)), name)
	}
	gomega.NewWithT(t).Expect(Parse("f", []byte(aliases(2)))).To(gomega.HaveLen(1))
}

func TestGzip(t *testing.T) {
	g := gomega.NewWithT(t)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	text := bytes.Repeat([]byte("a"), 2048)
	_, err := w.Write(text)
	g.Expect(errors.Join(err, w.Close())).To(gomega.Succeed())

	g.Expect(ReadUnpacked("f", bytes.NewReader(packed.Bytes()), 2048)).To(gomega.Equal(text))
	g.Expect(ReadUnpacked("f", bytes.NewReader(text), 2048)).To(gomega.Equal(text))
	_, err = ReadUnpacked("f", bytes.NewReader(packed.Bytes()), 1024)
	g.Expect(err).To(gomega.MatchError("f, unpacked: input is too large: the limit is 1 KiB"))
	_, err = ReadUnpacked("f", bytes.NewReader(packed.Bytes()[:packed.Len()-4]), 2048)
	g.Expect(err).To(gomega.MatchError("reading f, unpacked: unexpected EOF"))
}

// FuzzParse wants every fault placed in the file, and a position for every object.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"kind: A\n---\nkind: B\n", `{"kind": "List", "items": [{"a": "\/"}]} {}`, "a: &a {b: 1}\nc: {<<: *a, <<: *a}\n",
		"--- a\n", "{\"a\": [1,\n", "a: 1\na: 2\n", "&a [*a]", "? [a]\n: 1\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		g := gomega.NewWithT(t)
		objects, parseErr := Parse("f", data)
		whole, verbatimErr := ParseVerbatim("f", data)
		if verbatimErr == nil {
			objects = append(objects, whole)
		}
		if err := errors.Join(parseErr, verbatimErr); err != nil {
			g.Expect(err.Error()).To(gomega.MatchRegexp(`^f:\d+`))
		}
		for _, o := range objects {
			g.Expect(o.Pos("a.b[0]").Line).To(gomega.BeNumerically(">", 0))
			g.Expect(o.Repeats()).NotTo(gomega.ContainElement(gomega.BeNil()))
		}
	})
}
