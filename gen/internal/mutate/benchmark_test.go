package mutate_test

import (
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/config"
	"github.com/crdsmith/crdsmith/gen/internal/derive"
	"github.com/crdsmith/crdsmith/gen/internal/fixture"
	"github.com/crdsmith/crdsmith/gen/internal/mutate"
)

func ours(b *testing.B) []mutate.Subject {
	cfg, err := config.Find(fixture.Root())
	if err != nil {
		b.Fatal(err)
	}
	subjects, err := mutate.Load(cfg)
	if err != nil {
		b.Fatal(err)
	}
	return subjects
}

// Automata are memoized for the life of the process, so use -benchtime 1x for both.
func BenchmarkDerive(b *testing.B) {
	subjects := ours(b)
	for b.Loop() {
		for _, s := range subjects {
			book, err := casebook.New(s.Kind)
			if err != nil {
				b.Fatal(err)
			}
			if warnings := derive.Cases(book); len(warnings) > 0 {
				b.Fatal(warnings)
			}
		}
	}
}

func BenchmarkMutate(b *testing.B) {
	subjects := ours(b)
	for b.Loop() {
		if _, err := mutate.Run(b.Context(), subjects, mutate.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
