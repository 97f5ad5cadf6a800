package mutate

import (
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/derive"
	"github.com/crdsmith/crdsmith/gen/internal/suite/score"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func ourKinds(b *testing.B) []score.Subject {
	cfg, err := config.Find(fixture.Root())
	if err != nil {
		b.Fatal(err)
	}
	subjects, err := load(cfg)
	if err != nil {
		b.Fatal(err)
	}
	return subjects
}

// Automata are remembered for the life of the process, so use -benchtime 1x for both benchmarks.
func BenchmarkDerive(b *testing.B) {
	subjects := ourKinds(b)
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
	subjects := ourKinds(b)
	for b.Loop() {
		if _, err := score.Run(b.Context(), subjects, score.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
