package cfn

import (
	"fmt"
	"math/big"
	"net/netip"
	"strconv"
)

// cidr is Fn::Cidr: the first count subnets of block that have hostBits bits for hosts.
func cidr(block, countText, hostBitsText string) (*Node, error) {
	prefix, err := netip.ParsePrefix(block)
	if err != nil {
		return nil, fmt.Errorf("%q is not a CIDR block", block)
	}
	count, _ := strconv.Atoi(countText)
	hostBits, _ := strconv.Atoi(hostBitsText)
	width := prefix.Addr().BitLen()
	spare := width - hostBits - prefix.Bits()
	if count < 1 || count > 256 || hostBits < 1 || spare < 0 || count > 1<<min(spare, 8) {
		return nil, fmt.Errorf("%s does not hold %s subnets of %s bits", block, countText, hostBitsText)
	}
	next := new(big.Int).SetBytes(prefix.Masked().Addr().AsSlice())
	size := new(big.Int).Lsh(big.NewInt(1), uint(hostBits))
	subnets := make([]string, count)
	for i := range subnets {
		address, _ := netip.AddrFromSlice(next.FillBytes(make([]byte, width/8)))
		subnets[i] = netip.PrefixFrom(address, width-hostBits).String()
		next.Add(next, size)
	}
	return NewStrings(subnets...), nil
}
