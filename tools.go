//go:build tools

// Package tools pins the stock generators that tests and benchmarks compare
// crdsmith with, and the parsers that markers name.
package tools

import (
	_ "github.com/robfig/cron/v3"
	_ "k8s.io/code-generator/cmd/applyconfiguration-gen"
	_ "k8s.io/code-generator/cmd/client-gen"
	_ "k8s.io/code-generator/cmd/informer-gen"
	_ "k8s.io/code-generator/cmd/lister-gen"
	_ "sigs.k8s.io/controller-tools/cmd/controller-gen"
)
