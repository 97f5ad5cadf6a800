package tools

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
)

const module = "github.com/crdsmith/crdsmith/"

func TestImportBoundaries(t *testing.T) {
	generator := "sigs.k8s.io/controller-tools k8s.io/code-generator k8s.io/gengo github.com/dave/jennifer "
	for patterns, banned := range map[string]string{
		// Importing the API must stay cheap.
		"./apis/... ./crds ./generated/clientset/... ./generated/listers/... ./generated/informers/...": generator +
			"github.com/google/cel-go sigs.k8s.io/controller-runtime",
		// make generate must work with all output deleted.
		"./cmd/crdsmith":              module + "apis " + module + "generated " + module + "crds/ " + module + "internal/nodeoverlay",
		"./overlay":                   "k8s.io/client-go sigs.k8s.io/controller-runtime " + module + "apis",
		"./overlay/... ./crdtest/...": generator + module + "generated " + module + "apis",
	} {
		out, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, strings.Fields(patterns)...)...).Output()
		if err != nil {
			t.Fatalf("go list %s: %v", patterns, err)
		}
		for dep := range strings.FieldsSeq(string(out)) {
			for prefix := range strings.FieldsSeq(banned) {
				if strings.HasPrefix(dep+"/", prefix) {
					t.Errorf("%s imports %s", patterns, dep)
				}
			}
		}
	}
}

func TestModuleIsInstallable(t *testing.T) {
	data, err := os.ReadFile("go.mod")
	if err != nil {
		t.Fatal(err)
	}
	mod, err := modfile.Parse("go.mod", data, nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(mod.Replace) > 0 {
		t.Error("go.mod has a replace directive, which go install refuses")
	}
	for _, r := range mod.Require {
		if r.Mod.Path == "sigs.k8s.io/karpenter" || r.Mod.Path == "k8s.io/kubernetes" {
			t.Errorf("go.mod requires %s", r.Mod.Path)
		}
	}
}
