package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

func TestPos(t *testing.T) {
	tests := map[string]struct{ text, path, want string }{
		"after empty documents": {"---\n---\n# c\n---\n\nkind: A\nspec:\n  x: 1\n", "spec.x", "f:8:3"},
		"CRLF":                  {"kind: B\r\n---\r\nkind: A\r\nspec:\r\n  x: 1\r\n", "spec.x", "f:5:3"},
		"list item":             {"kind: List\nitems:\n- kind: B\n- kind: A\n  l:\n  - a\n  - b\n", "l[1]", "f:7:5"},
		"key with dots":         {"kind: A\nm:\n  a: 1\n  a.io/b: 2\n", "m.a.io/b", "f:4:3"},
		"key in brackets":       {"kind: A\nm:\n  a: 1\n  a.io/b: 2\n", "m[a.io/b]", "f:4:3"},
		"absent field":          {"kind: A\nspec:\n  x: 1\n", "spec.y.z", "f:2:1"},
		"alias":                 {"kind: A\na: &a\n  x: 1\nb: *a\n", "b.x", "f:3:3"},
		"JSON stream":           {"{\"kind\":\n\"B\"}\n\n{\n\t\"kind\": \"A\",\n\t\"x\": 1\n}", "x", "f:6:2"},
		"flow YAML":             {"kind: B\n---\n{kind: A,\n x: 1}\n", "x", "f:4:2"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			objects, err := Parse("f", []byte(test.text))
			g.Expect(err).NotTo(gomega.HaveOccurred())
			last := objects[len(objects)-1]
			g.Expect(last.Kind()).To(gomega.Equal("A"))
			g.Expect(last.Pos(test.path).String()).To(gomega.Equal(test.want))
		})
	}
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		"kind: A\n---\nkind: B\nspec:\n\tx: 1\n": "f:5: invalid YAML: found character that cannot start any token",
		"a: b: c\n---\nkind: A\n---\nx: 1\ny: a: b\n": "f:1: invalid YAML: " +
			"mapping values are not allowed in this context\n" +
			"f:6: invalid YAML: mapping values are not allowed in this context",
		"{\n\"a\": 1\n\"b\": 2}":   "f:3: invalid JSON: invalid character '\"' after object key:value pair",
		"{\n\"a\": [1,\n":          "f:2: invalid JSON: the text ends inside a value",
		"kind: A\n\n--- kind: B\n": "f:3: invalid Yaml document separator: kind: B",
	} {
		_, err := Parse("f", []byte(text))
		gomega.NewWithT(t).Expect(err).To(gomega.MatchError(want))
	}
}

func TestLastLineFillsTheBuffer(t *testing.T) {
	g := gomega.NewWithT(t)
	line := `{"kind":"` + strings.Repeat("a", 4096-len(`{"kind":""}`)) + `"}`
	g.Expect(Parse("f", []byte(line))).To(gomega.HaveLen(1))
}

func TestUnquotedAndRepeats(t *testing.T) {
	g := gomega.NewWithT(t)
	objects, err := Parse("f", []byte("a: +1.50\nb: \"1\"\nc: {d: 1, d: 2}\n"))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	text, ok := objects[0].Unquoted("a")
	g.Expect(text).To(gomega.Equal("+1.50"))
	g.Expect(ok).To(gomega.BeTrue())
	_, ok = objects[0].Unquoted("b")
	g.Expect(ok).To(gomega.BeFalse())
	g.Expect(objects[0].Repeats()).To(gomega.ConsistOf(gomega.MatchError(`f:3:11: "d" repeats the key on line 3`)))
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("#", len(p))), nil }

func TestLimit(t *testing.T) {
	g := gomega.NewWithT(t)
	_, err := ReadText("stream", endless{}, MiB)
	g.Expect(err).To(gomega.MatchError("stream: input is too large: the limit is 1 MiB"))

	path := filepath.Join(t.TempDir(), "big.yaml")
	g.Expect(errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxSize+1))).To(gomega.Succeed())
	_, err = ReadFile(path)
	g.Expect(err).To(gomega.MatchError(ErrTooLarge))
}
