// Command overlay-controller validates NodeOverlays, finds their conflicts and reports them.
package main

import (
	"os"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/standalone"
)

func main() { os.Exit(standalone.Main()) }
