// Package all lists the emitters.
package all

import (
	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/clients"
	"github.com/crdsmith/crdsmith/gen/internal/emit/controller"
	"github.com/crdsmith/crdsmith/gen/internal/emit/conversionglue"
	"github.com/crdsmith/crdsmith/gen/internal/emit/crds"
	"github.com/crdsmith/crdsmith/gen/internal/emit/deepcopy"
	"github.com/crdsmith/crdsmith/gen/internal/emit/docs"
	"github.com/crdsmith/crdsmith/gen/internal/emit/editorschema"
	"github.com/crdsmith/crdsmith/gen/internal/emit/overlayglue"
	"github.com/crdsmith/crdsmith/gen/internal/emit/suite"
)

// Emitters are those that generate runs.
var Emitters = []emit.Emitter{
	crds.Emitter,
	crds.HelmEmitter,
	controller.Emitter,
	deepcopy.Emitter,
	overlayglue.Emitter,
	conversionglue.Emitter,
	docs.Emitter,
	editorschema.Emitter,
	clients.Emitter,
	suite.Emitter,
}
