package format

import (
	"context"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/operation"
	"k8s.io/apimachinery/pkg/api/validate"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type validator func(context.Context, operation.Operation, *field.Path, *string, *string) field.ErrorList

var upstreamValidators = map[string]validator{
	"k8s-short-name":                    validate.ShortName[string],
	"k8s-long-name":                     validate.LongName[string],
	"k8s-long-name-caseless":            validate.LongNameCaseless[string], //nolint:staticcheck // the tag still exists
	"k8s-label-value":                   validate.LabelValue[string],
	"k8s-label-key":                     validate.LabelKey[string],
	"k8s-prefixed-label-key":            validate.PrefixedLabelKey[string],
	"k8s-extended-resource-name":        validate.ExtendedResourceName[string],
	"k8s-resource-fully-qualified-name": validate.ResourceFullyQualifiedName[string],
	"k8s-resource-pool-name":            validate.ResourcePoolName[string],
	"k8s-path-segment-name":             validate.PathSegmentName[string],
	"k8s-uuid":                          validate.UUID[string],
	"k8s-ip": func(_ context.Context, _ operation.Operation, path *field.Path, value, _ *string) field.ErrorList {
		return validation.IsValidIPForLegacyField(path, *value, false, nil)
	},
}

// leniencies match what upstream lets through by oversight, and the format refuses.
var leniencies = map[string]*regexp.Regexp{
	"k8s-resource-fully-qualified-name": regexp.MustCompile(`/[^/]*/`),
	"k8s-ip":                            regexp.MustCompile(`\w{5}|\d{4}\.|\.\d{4}`),
}

// nearMisses returns valid values of each format, values at each limit on a length, and random edits of them.
func nearMisses() []string {
	all := []string{
		"", ".", "..", "a-b.c", "A_b.c", "example.com/gpu", "kubernetes.io/a", "x.kubernetes.io/a", "requests.a/b",
		"a/b.c/d", "123e4567-e89b-12d3-a456-426614174000", "255.249.010.0", "::", "1:2:3:4:5:6:7:8", "1::8",
		"1:2:3:4:5:6:7::", "::2:3:4:5:6:7:8", "::ffff:1.2.3.4", "1:2:3:4:5:6:1.2.3.4", "1:2:3:4:5::1.2.3.4",
	}
	for _, length := range []int{32, 63, 244, 253} {
		long := strings.Repeat("a", length)
		all = append(all, long, long+"/a", "a/"+long, long+"/"+long[:32], long+"/"+strings.Repeat("b", 63))
	}
	pieces := []string{"", "", "a", "f", "Z", "0", "6", "-", "_", ".", "/", ":", "1:", "%", "é", " ", "\n"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 8000 {
		s := all[random.IntN(min(len(all), 400))]
		at := random.IntN(len(s) + 1)
		end := min(at+random.IntN(2), len(s))
		all = append(all, strings.ToValidUTF8(s[:at]+pieces[random.IntN(len(pieces))]+s[end:], ""))
	}
	return all
}

func TestKubernetesFormatsAgreeWithApimachinery(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(slices.Sorted(maps.Keys(upstreamValidators))).To(gomega.Equal(slices.Sorted(maps.Keys(kubernetesFormats))))
	values := nearMisses()
	for name, upstream := range upstreamValidators {
		ours := admits(kubernetesFormats[name])
		var valid int
		var disputed []string
		for _, s := range values {
			want := len(upstream(t.Context(), operation.Operation{}, nil, &s, nil)) == 0
			if oversight := leniencies[name]; oversight != nil && oversight.MatchString(s) && !ours(s) {
				continue
			}
			if want {
				valid++
			}
			if ours(s) != want {
				disputed = append(disputed, s)
			}
		}
		g.Expect(disputed).To(gomega.BeEmpty(), name)
		g.Expect(valid).To(gomega.BeNumerically(">", 5), name)
	}
}
