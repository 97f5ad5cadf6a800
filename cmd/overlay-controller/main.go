// Command overlay-controller validates NodeOverlays, finds their conflicts and reports them.
package main

import (
	"os"

	"github.com/crdsmith/crdsmith/internal/overlaycontroller"
)

func main() { os.Exit(overlaycontroller.Main()) }
