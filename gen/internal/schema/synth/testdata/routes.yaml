apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.example.com}
spec:
  group: example.com
  names: {kind: Route, plural: routes}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        x-kubernetes-validations:
        - {rule: "self.metadata.name.startsWith('route-')"}
        properties:
          metadata: {type: object}
          spec:
            type: object
            required: [class, low, high]
            x-kubernetes-validations:
            - {rule: "self.low < self.high", message: low must be below high}
            - {rule: "has(self.rules) != has(self.forward)", message: set one of rules and forward}
            - {rule: "!has(self.limits) || 'cpu' in self.limits", message: limits needs cpu}
            properties:
              class:
                type: string
                pattern: '^[A-Z]{3}-[0-9]{2}$'
                x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]
              low: {type: integer}
              high: {type: integer}
              step: {type: integer, minimum: 12, multipleOf: 5}
              ratio: {type: number, minimum: 0, maximum: 1, exclusiveMinimum: true, exclusiveMaximum: true}
              forward: {type: string, maxLength: 64, x-kubernetes-validations: [{rule: isURL(self)}]}
              since: {type: string, format: date-time}
              limits: {type: object, maxProperties: 4, additionalProperties: {x-kubernetes-int-or-string: true, pattern: '^[0-9]+(m|Gi)?$'}}
              labels:
                type: object
                maxProperties: 8
                additionalProperties: {type: string, maxLength: 8}
                x-kubernetes-validations: [{rule: "self.all(k, k.matches('^x-[a-z0-9]+$'))", message: keys start with x-}]
              zones: {type: array, minItems: 2, maxItems: 20, x-kubernetes-list-type: set, items: {type: string, maxLength: 8}}
              listeners:
                type: array
                minItems: 2
                maxItems: 8
                x-kubernetes-validations:
                - {rule: "self.all(a, self.exists_one(b, a.port == b.port))", message: ports must be unique}
                items:
                  type: object
                  required: [port]
                  properties:
                    port: {type: integer, minimum: 1, maximum: 65535}
              rules:
                type: array
                maxItems: 4
                items:
                  type: object
                  x-kubernetes-validations:
                  - rule: "has(self.filters) && self.filters.exists(f, has(f.redirect)) ? has(self.match) && self.match.type == 'Prefix' : true"
                    message: a redirect needs a prefix match
                  properties:
                    match:
                      type: object
                      x-kubernetes-validations:
                      - {rule: "self.type in ['Exact', 'Prefix'] ? self.path.startsWith('/') : true", message: must be absolute}
                      required: [path]
                      properties:
                        type: {type: string, enum: [Exact, Prefix, Regexp], default: Exact}
                        path: {type: string, maxLength: 100}
                    filters:
                      type: array
                      maxItems: 4
                      x-kubernetes-validations:
                      - {rule: "self.filter(f, f.type == 'Redirect').size() <= 1", message: one redirect at most}
                      items:
                        type: object
                        required: [type]
                        x-kubernetes-validations:
                        - {rule: "has(self.header) == (self.type == 'Header')", message: header goes with type Header}
                        - {rule: "has(self.redirect) == (self.type == 'Redirect')", message: redirect goes with type Redirect}
                        properties:
                          type: {type: string, enum: [Header, Redirect]}
                          header: {type: string, minLength: 1, maxLength: 20}
                          redirect:
                            type: object
                            required: [host]
                            properties:
                              host: {type: string, format: hostname, maxLength: 253}
                              port: {type: integer, minimum: 1}
                    timeouts:
                      type: object
                      x-kubernetes-validations:
                      - {rule: "!has(self.backend) || has(self.total) && duration(self.backend) <= duration(self.total)", message: backend must fit in total}
                      properties:
                        total: {type: string, maxLength: 8, pattern: '^[0-9]{1,5}(h|m|s)$'}
                        backend: {type: string, maxLength: 8, pattern: '^[0-9]{1,5}(h|m|s)$'}
          status:
            type: object
            properties:
              seen: {type: integer, minimum: 0}
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  required: [type, status]
                  properties:
                    type: {type: string}
                    status: {type: string, enum: ["True", "False"]}
