package format

import "fmt"

// NetAddress is an IPv4 or IPv6 address as Go's packages net and netip read it, without a zone.
func NetAddress() Format {
	return Format{Patterns: []string{whole(anyOf(ipv4(strictOctet), ipv6(strictOctet)))}}
}

// NetPrefix is a NetAddress with the length of a prefix, as netip.ParsePrefix reads it.
func NetPrefix() Format {
	v4 := ipv4(strictOctet) + `/(3[0-2]|[12]?[0-9])`
	v6 := ipv6(strictOctet) + `/(12[0-8]|1[01][0-9]|[1-9]?[0-9])`
	return Format{Patterns: []string{whole(anyOf(v4, v6))}}
}

// NetAddressPort is a NetAddress with a port, as netip.ParseAddrPort reads it.
func NetAddressPort() Format {
	const port = `(6553[0-5]|655[0-2][0-9]|65[0-4][0-9]{2}|6[0-4][0-9]{3}|[1-5][0-9]{4}|[1-9][0-9]{0,3}|0)`
	return Format{Patterns: []string{whole(anyOf(ipv4(strictOctet), `\[`+ipv6(strictOctet)+`\]`) + ":" + port)}}
}

// strictOctet has no leading zeros.
const strictOctet = `(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])`

func ipv4(octet string) string { return octet + `(\.` + octet + `){3}` }

// ipv6 matches IPv6 addresses, which may end in an IPv4 address.
func ipv6(octet string) string {
	const group = `[0-9a-fA-F]{1,4}`
	// A :: stands for one group or more, so up to seven are written around it. An IPv4 address counts as two.
	endingInGroups := []string{"(" + group + ":){7}" + group}
	beforeV4 := []string{"(" + group + ":){6}"}
	for left := range 8 {
		start := "::"
		if left > 0 {
			start = fmt.Sprintf("(%s:){%d}:", group, left)
		}
		end := ""
		if left < 7 {
			end = fmt.Sprintf("((%s:){0,%d}%[1]s)?", group, 6-left)
		}
		endingInGroups = append(endingInGroups, start+end)
		if left <= 5 {
			beforeV4 = append(beforeV4, fmt.Sprintf("%s(%s:){0,%d}", start, group, 5-left))
		}
	}
	return anyOf(append(endingInGroups, anyOf(beforeV4...)+ipv4(octet))...)
}
