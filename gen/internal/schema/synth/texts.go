package synth

import (
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
)

// This file reshapes the text that a node has. Unlike a new text, the result keeps what the node's other rules ask
// for: under size(self) <= 40, a:b becomes a:bbb..., which still has its colon.

const (
	// maxParts is the most parts that a text is given to meet a constant, and editedParts how many get changes.
	maxParts    = 32
	editedParts = 4
	// maxPartTexts bounds the texts that are tried in each part.
	maxPartTexts = 16
)

type reshape func(string) string

// textChanges returns the changes that pad and cut a string, and its parts, around the constants of a rule.
func (b *Builder) textChanges(u *celexpr.Use) (changes []change) {
	n := u.Node
	if !n.IsString() || len(n.Schema.Enum) > 0 {
		return nil
	}
	var all []reshape
	for _, size := range sizesNear(u.Sizes, maxSize) {
		all = append(all, padEnd(size), padStart(size))
	}
	for _, separator := range u.Separators {
		all = append(all, partChanges(u, separator)...)
	}
	for _, f := range all {
		changes = append(changes, func(_ search, current any) any {
			if current == nil {
				current = b.Value(n)
			}
			if text, ok := current.(string); ok && b.schemaErrors(n, f(text)) == 0 {
				return f(text)
			}
			return current
		})
	}
	return changes
}

// partChanges returns the changes to the number of parts between separators, and then those to each part.
func partChanges(u *celexpr.Use, separator string) (all []reshape) {
	for _, count := range sizesNear(append([]int{2}, u.Sizes...), maxParts) {
		all = append(all, func(text string) string {
			return strings.Join(resized(strings.Split(text, separator), count, "a"), separator)
		})
	}
	var ofPart []reshape
	texts := append([]string{"", "a"}, stringsNear(u, automata.None())...)
	for _, text := range texts[:min(len(texts), maxPartTexts)] {
		ofPart = append(ofPart, func(string) string { return text })
	}
	for _, size := range sizesNear(u.Sizes, maxSize) {
		ofPart = append(ofPart, padEnd(size))
	}
	for i := range editedParts {
		for _, f := range ofPart {
			all = append(all, func(text string) string {
				parts := strings.Split(text, separator)
				if i < len(parts) {
					parts[i] = f(parts[i])
				}
				return strings.Join(parts, separator)
			})
		}
	}
	return all
}

// sizesNear returns some sizes and their neighbours, each once, from 0 to limit.
func sizesNear(sizes []int, limit int) (near []int) {
	for _, size := range sizes {
		for _, other := range []int{size, size + 1, size - 1} {
			if other >= 0 && other <= limit && !slices.Contains(near, other) {
				near = append(near, other)
			}
		}
	}
	return near
}

// padEnd gives a text a length, by cutting its end off or repeating its last character.
func padEnd(length int) reshape {
	return func(text string) string { return string(resized([]rune(text), length, 'a')) }
}

// padStart is padEnd for the other end.
func padStart(length int) reshape {
	return func(text string) string {
		runes := []rune(text)
		slices.Reverse(runes)
		runes = resized(runes, length, 'a')
		slices.Reverse(runes)
		return string(runes)
	}
}

// resized cuts a list, or repeats its last element. An empty one is filled with filler.
func resized[T any](list []T, length int, filler T) []T {
	if length <= len(list) {
		return list[:length]
	}
	if len(list) > 0 {
		filler = list[len(list)-1]
	}
	return append(list, slices.Repeat([]T{filler}, length-len(list))...)
}
