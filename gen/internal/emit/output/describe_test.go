package output

import (
	"testing"

	"github.com/onsi/gomega"
)

func TestFirstChange(t *testing.T) {
	for _, c := range []struct {
		onDisk, generated string
		line              int
		change            string
	}{
		{"a\nb\nc\nd\n", "a\nB\nc\nD\n", 2, "\n- b\n+ B"},
		{"a\r\nc\r\n", "a\nb\nc\n", 2, "\n+ b"},
		{"a\nb\nc\nd\ne\n", "a\ne\n", 2, "\n- b\n- c\n- ..."},
		{"", "a\n", 1, "\n+ a"},
	} {
		g := gomega.NewWithT(t)
		line, change := firstChange([]byte(c.onDisk), []byte(c.generated))
		g.Expect(line).To(gomega.Equal(c.line))
		g.Expect(change).To(gomega.Equal(c.change))
	}
}
