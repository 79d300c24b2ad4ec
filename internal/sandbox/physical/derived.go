package physical

import (
	"cmp"
	"net/netip"
	"strings"
)

// derived gives the placeholders that are particular to one or two types.
func (r resource) derived(name string) string {
	pick := func(property, value, then, otherwise string) string {
		if r.property(property) == value {
			return then
		}
		return otherwise
	}
	switch name {
	case "ip":
		return r.address(198, 18)
	case "privateip":
		return r.privateIP()
	case "zone":
		return cmp.Or(r.property("AvailabilityZone"), r.Region+"a")
	case "destination":
		return r.routeDestination()
	case "gateway":
		return pick("VpnGatewayId", "", "IGW", "VGW")
	case "port":
		return r.databasePort()
	case "qualifier":
		return pick("Qualifier", "", "", ":"+r.property("Qualifier"))
	case "scheme":
		return pick("ProtocolType", "WEBSOCKET", "wss", "https")
	case "scope":
		return pick("Scope", "CLOUDFRONT", "global", "regional")
	case "balancer":
		return pick("Type", "network", "net", pick("Type", "gateway", "gwy", "app"))
	case "record":
		return strings.ToLower(strings.TrimSuffix(r.property("Name"), ".")) + r.expand("|{.Type}|{.SetIdentifier}")
	}
	return ""
}

// address counts up from a.b.0.0. Public ones start in the range reserved for benchmarks.
func (r resource) address(a, b byte) string {
	n := uint64(a)<<24 + uint64(b)<<16 + r.Serial
	return netip.AddrFrom4([4]byte{byte(n >> 24 & 0xff), byte(n >> 16 & 0xff), byte(n >> 8 & 0xff), byte(n & 0xff)}).String()
}

func (r resource) privateIP() string { return r.address(10, 0) }

// routeDestination is any kind of destination, in canonical form (F27).
func (r resource) routeDestination() string {
	destination := r.expand("{.DestinationCidrBlock}{.DestinationIpv6CidrBlock}{.DestinationPrefixListId}")
	if prefix, err := netip.ParsePrefix(destination); err == nil {
		return prefix.Masked().String()
	}
	return destination
}

func (r resource) databasePort() string {
	port := "3306"
	for engine, usual := range map[string]string{"postgres": "5432", "oracle": "1521", "sqlserver": "1433"} {
		if strings.Contains(r.property("Engine"), engine) {
			port = usual
		}
	}
	return cmp.Or(r.property("Port"), port)
}

func (r resource) customBus(separator string) string {
	bus := r.property("EventBusName")
	if _, name, ok := strings.Cut(bus, ":event-bus/"); ok {
		bus = name
	}
	if bus == "" || bus == "default" {
		return ""
	}
	return bus + separator
}
