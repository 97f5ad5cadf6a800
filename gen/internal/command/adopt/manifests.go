package adopt

import (
	"cmp"
	"context"
	"go/token"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/command/adopt/calls"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
)

// asked is a role file or a webhook folder that a call asks for.
type asked[Entry any] struct {
	calls.Call
	entry Entry
	// target is the file or the folder, and packages are where the markers are.
	target   string
	packages []string
}

func (t *toolchain) readRBAC(u use) bool {
	dir, ok := t.folder(u)
	if !ok {
		return false
	}
	role := config.RoleFile{
		Dir: dir, Packages: u.patterns, Header: t.headerOf(u), RoleName: u.options.take("roleName"),
		FileName: cmp.Or(u.options.take("fileName"), config.NewRoleFile().FileName),
	}
	if role.RoleName == "" || !calls.Known(role.RoleName+role.FileName) || !config.IsFileName(role.FileName) {
		t.drop(u.Call, "rbac:roleName="+role.RoleName+",fileName="+role.FileName, notKnown)
		return false
	}
	t.roles = append(t.roles, asked[config.RoleFile]{u.Call, role, dir.Join(role.FileName), u.patterns})
	return true
}

func (t *toolchain) readWebhook(u use) bool {
	dir, ok := t.folder(u)
	if ok {
		folder := config.WebhookFolder{Dir: dir, Packages: u.patterns, Header: t.headerOf(u)}
		t.webhooks = append(t.webhooks, asked[config.WebhookFolder]{u.Call, folder, string(dir), u.patterns})
	}
	return ok
}

func (t *toolchain) settleManifests(ctx context.Context) {
	t.cfg.Output.RBAC = settle(ctx, t, t.roles, "+kubebuilder:rbac")
	t.cfg.Output.Webhooks = settle(ctx, t, t.webhooks, "+kubebuilder:webhook")
}

// settle returns the entries that have an effect today. A call without markers writes nothing, and of two for one
// file the later stands. If none has markers yet, the first is kept for those to come.
func settle[Entry any](ctx context.Context, t *toolchain, all []asked[Entry], marker string) (entries []Entry) {
	writing := slices.DeleteFunc(slices.Clone(all), func(a asked[Entry]) bool {
		source, err := load.FindSource(ctx, t.cfg.BuildTags, t.cfg.Dir, a.packages)
		if err != nil {
			return false // generate says what is wrong.
		}
		marked, err := source.Parse(token.NewFileSet(), marker)
		return err == nil && len(marked) == 0
	})
	if len(writing) == 0 {
		writing = all[:min(1, len(all))]
	}
	for i, a := range writing {
		later := writing[i+1:]
		j := slices.IndexFunc(later, func(other asked[Entry]) bool { return other.target == a.target })
		if j < 0 {
			entries = append(entries, a.entry)
		} else if !reflect.DeepEqual(later[j].entry, a.entry) {
			t.drop(a.Call, a.target, "a later call writes there too")
		}
	}
	return entries
}
