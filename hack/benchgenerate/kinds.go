package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const packageMarkers = "// +kubebuilder:object:generate=true\n// +groupName=bench.example.com\npackage v1\n"

// writeKinds makes a project in dir with n copies of the example operator's
// kind. They share no type of their own, and differ in a bound.
func writeKinds(dir string, n int) error {
	source, err := os.ReadFile(filepath.FromSlash("examples/operator/api/v1/backup_types.go"))
	errs := []error{
		err,
		writeFile(filepath.Join(dir, "crdsmith.yaml"), []byte("packages: [./api/...]\ncheck: warn\n")),
		writeFile(filepath.Join(dir, "api", "v1", "doc.go"), []byte(packageMarkers)),
	}
	for i := range n {
		rename := strings.NewReplacer(
			"Backup", fmt.Sprintf("Nr%dBackup", i),
			"MaxLength=253", fmt.Sprint("MaxLength=", 253-i),
		)
		kind := rename.Replace(string(source))
		errs = append(errs, writeFile(filepath.Join(dir, "api", "v1", fmt.Sprintf("kind%d.go", i)), []byte(kind)))
	}
	return errors.Join(errs...)
}

// writeWide makes a project in dir with one struct of n fields, and a rule for every five.
func writeWide(dir string, n int) error {
	declarations := []string{
		"// +kubebuilder:validation:MaxLength=20\n// +kubebuilder:validation:Pattern=´^[a-z]+$´\nF%d *string",
		"// +kubebuilder:validation:Minimum=0\nF%d *int32",
		"// +kubebuilder:validation:Enum=A;B;C\nF%d *string",
		"// +kubebuilder:validation:Maximum=1000\nF%d *int64",
		"F%d *metav1.Duration",
	}
	var rules, fields strings.Builder
	for i := range n {
		fmt.Fprintf(&fields, declarations[i%5]+" `json:\"f%[1]d,omitempty\"`\n", i)
		if i%5 == 1 {
			const rule = "!has(self.f%d) || !has(self.f%d) || self.f%[1]d <= self.f%[2]d"
			fmt.Fprintf(&rules, "// +kubebuilder:validation:XValidation:rule=\""+rule+"\"\n", i, (i+7)%n)
		}
	}
	source := packageMarkers + fmt.Sprintf(wideKind, &rules, &fields)
	return errors.Join(
		writeFile(filepath.Join(dir, "crdsmith.yaml"), []byte("packages: [./api/...]\n")),
		writeFile(filepath.Join(dir, "api", "v1", "types.go"), []byte(strings.ReplaceAll(source, "´", "`"))),
	)
}

const wideKind = `
import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

%stype WideSpec struct {
%s}

// +kubebuilder:object:root=true
type Wide struct {
	metav1.TypeMeta   ´json:",inline"´
	metav1.ObjectMeta ´json:"metadata,omitempty"´
	Spec              WideSpec ´json:"spec"´
}

// +kubebuilder:object:root=true
type WideList struct {
	metav1.TypeMeta ´json:",inline"´
	metav1.ListMeta ´json:"metadata,omitempty"´
	Items           []Wide ´json:"items"´
}
`
