package mutate_test

import (
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/command/mutate"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/derive"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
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
