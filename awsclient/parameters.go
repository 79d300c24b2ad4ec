package awsclient

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
)

// The most that one call takes or gives (F55).
const (
	parametersPerRead = 10
	parametersPerList = 50
)

// Parameters reads SSM parameters without decrypting any. A name may be an ARN and may end in a selector.
// The result is keyed by the names as given, and lacks those that do not exist.
func (c *Client) Parameters(ctx context.Context, names []string) (map[string]string, error) {
	values := map[string]string{}
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(names))), parametersPerRead) {
		r := request{service: ssmService, action: "read SSM parameters " + strings.Join(batch, ", ")}
		out, err := call(ctx, c, r, c.ssm.GetParameters, &ssm.GetParametersInput{Names: batch, WithDecryption: new(false)})
		if err != nil {
			return nil, err
		}
		for _, name := range batch {
			i := slices.IndexFunc(out.Parameters, func(p types.Parameter) bool { return answers(p, name) })
			if i >= 0 && !slices.Contains(out.InvalidParameters, name) {
				values[name] = aws.ToString(out.Parameters[i].Value)
			}
		}
	}
	return values, nil
}

// answers reports whether p is the reply to name. Replies come in any order, with the selector apart from the name.
func answers(p types.Parameter, name string) bool {
	if selector := strings.TrimPrefix(aws.ToString(p.Selector), ":"); selector != "" {
		var selected bool
		if name, selected = strings.CutSuffix(name, ":"+selector); !selected {
			return false
		}
	}
	return name == aws.ToString(p.ARN) || strings.TrimPrefix(name, "/") == strings.TrimPrefix(aws.ToString(p.Name), "/")
}

// ParameterCount counts the account's SSM parameters in the region that the standard tier's quota applies to.
func (c *Client) ParameterCount(ctx context.Context) (int, error) {
	r := request{service: ssmService, action: "count SSM parameters"}
	var count int
	err := pages(r.action, func(token *string) (*string, error) {
		out, err := call(ctx, c, r, c.ssm.DescribeParameters,
			&ssm.DescribeParametersInput{MaxResults: aws.Int32(parametersPerList), NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, p := range out.Parameters {
			if p.Tier != types.ParameterTierAdvanced {
				count++
			}
		}
		return out.NextToken, nil
	})
	return count, err
}
