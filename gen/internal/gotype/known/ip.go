package known

import (
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

var badAddresses = []Value{"192.0.2.256", "192.0.2.01", "example.com", "2001:db8::1::2", "192.0.2.1/24"}

var ipType = address("net.IP", format.NetAddress(), Decoder{
	Name: "net.IP", Typical: "192.0.2.1", Unsafe: badAddresses, Respelt: []Value{"2001:DB8::1", "::ffff:192.0.2.1"},
}, "192.0.2.2")

var addrType = address("net/netip.Addr", format.NetAddress(), Decoder{
	Name: "netip.Addr", Typical: "192.0.2.1", Unsafe: badAddresses, Respelt: []Value{"2001:DB8::1"},
}, "192.0.2.2")

var prefixType = address("net/netip.Prefix", format.NetPrefix(), Decoder{
	Name: "netip.Prefix", Typical: "192.0.2.0/24",
	Unsafe:  []Value{"192.0.2.0", "192.0.2.0/33", "192.0.2.0/024", "2001:db8::/129"},
	Respelt: []Value{"2001:DB8::/32"},
}, "198.51.100.0/24")

var addrPortType = address("net/netip.AddrPort", format.NetAddressPort(), Decoder{
	Name: "netip.AddrPort", Typical: "192.0.2.1:80",
	Unsafe:  []Value{"192.0.2.1", "192.0.2.1:65536", "example.com:80", "2001:db8::1:80", "[192.0.2.1]:80"},
	Respelt: []Value{"[2001:DB8::1]:80"},
}, "192.0.2.2:80")

// address returns the record of a type that reads the strings of f, which has one pattern. It also reads "", which
// is how it writes its zero value.
func address(path string, f format.Format, d Decoder, secondExample Value) *Type {
	f = f.Or("")
	d.Safe = Syntax{Pattern: f.Patterns[0]}
	return &Type{
		Path: path, Decoder: d,
		Reads:    matching(f.Patterns[0]),
		Harden:   func(n *model.Node) error { return f.Apply(n.Schema) },
		Examples: []Value{d.Typical, secondExample},
	}
}
