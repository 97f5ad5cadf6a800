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
