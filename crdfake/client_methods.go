package crdfake

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

// funcs routes each method of a client.
func (r *router) funcs() interceptor.Funcs {
	return interceptor.Funcs{
		Get: func(
			ctx context.Context, _ client.WithWatch, key client.ObjectKey, obj client.Object,
			opts ...client.GetOption,
		) error {
			return r.route(ctx, obj, func(c client.WithWatch) error { return c.Get(ctx, key, obj, opts...) })
		},
		Create: func(ctx context.Context, _ client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			return r.route(ctx, obj, func(c client.WithWatch) error { return c.Create(ctx, obj, opts...) })
		},
		Update: func(ctx context.Context, _ client.WithWatch, obj client.Object, opts ...client.UpdateOption) error {
			return r.route(ctx, obj, func(c client.WithWatch) error { return c.Update(ctx, obj, opts...) })
		},
		Patch: func(
			ctx context.Context, _ client.WithWatch, obj client.Object, patch client.Patch,
			opts ...client.PatchOption,
		) error {
			return r.route(ctx, obj, func(c client.WithWatch) error { return c.Patch(ctx, obj, patch, opts...) })
		},
		Apply: func(
			ctx context.Context, _ client.WithWatch, obj runtime.ApplyConfiguration,
			opts ...client.ApplyOption,
		) error {
			return r.routeApply(ctx, obj, func(c client.WithWatch) error { return c.Apply(ctx, obj, opts...) })
		},
		Delete: func(ctx context.Context, _ client.WithWatch, obj client.Object, opts ...client.DeleteOption) error {
			return r.route(ctx, obj, func(c client.WithWatch) error { return c.Delete(ctx, obj, opts...) })
		},
		DeleteAllOf: func(
			ctx context.Context, _ client.WithWatch, obj client.Object,
			opts ...client.DeleteAllOfOption,
		) error {
			return r.route(ctx, obj, func(c client.WithWatch) error { return c.DeleteAllOf(ctx, obj, opts...) })
		},
		SubResourceGet: func(
			ctx context.Context, _ client.Client, name string, obj, sub client.Object,
			opts ...client.SubResourceGetOption,
		) error {
			return r.route(ctx, obj, func(c client.WithWatch) error {
				return c.SubResource(name).Get(ctx, obj, sub, opts...)
			})
		},
		SubResourceCreate: func(
			ctx context.Context, _ client.Client, name string, obj, sub client.Object,
			opts ...client.SubResourceCreateOption,
		) error {
			return r.route(ctx, obj, func(c client.WithWatch) error {
				return c.SubResource(name).Create(ctx, obj, sub, opts...)
			})
		},
		SubResourceUpdate: func(
			ctx context.Context, _ client.Client, name string, obj client.Object,
			opts ...client.SubResourceUpdateOption,
		) error {
			return r.route(ctx, obj, func(c client.WithWatch) error {
				return c.SubResource(name).Update(ctx, obj, opts...)
			})
		},
		SubResourcePatch: func(
			ctx context.Context, _ client.Client, name string, obj client.Object, patch client.Patch,
			opts ...client.SubResourcePatchOption,
		) error {
			return r.route(ctx, obj, func(c client.WithWatch) error {
				return c.SubResource(name).Patch(ctx, obj, patch, opts...)
			})
		},
		SubResourceApply: func(
			ctx context.Context, _ client.Client, name string, obj runtime.ApplyConfiguration,
			opts ...client.SubResourceApplyOption,
		) error {
			return r.routeApply(ctx, obj, func(c client.WithWatch) error {
				return c.SubResource(name).Apply(ctx, obj, opts...)
			})
		},
		List: func(ctx context.Context, _ client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			return r.route(ctx, list, func(c client.WithWatch) error { return r.list(ctx, c, list, opts) })
		},
		Watch: func(
			ctx context.Context, _ client.WithWatch, list client.ObjectList, opts ...client.ListOption,
		) (w watch.Interface, err error) {
			err = r.route(ctx, list, func(c client.WithWatch) error {
				w, err = c.Watch(ctx, list, opts...)
				return err
			})
			return w, err
		},
	}
}
