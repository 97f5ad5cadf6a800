// Command crdsmith generates and checks Kubernetes APIs.
package main

import (
	"os"

	"github.com/crdsmith/crdsmith/gen"
)

func main() { os.Exit(gen.Main()) }
