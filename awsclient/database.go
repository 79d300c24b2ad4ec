package awsclient

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"splitter/internal/stack"
)

// Database gives the state of an instance or a cluster, and what an update would apply to it (F63).
// RDS answers for Neptune and DocumentDB too. Any other type is stack.ErrUnsupported.
func (c *Client) Database(ctx context.Context, typeName, identifier string) (stack.Database, error) {
	r := request{service: rdsService, action: fmt.Sprintf("describe %s %s", typeName, identifier)}
	if identifier == "" {
		// Without an identifier, the API describes every database.
		return stack.Database{}, fmt.Errorf("%s: %w", r.action, stack.ErrNotFound)
	}
	switch typeName {
	case "AWS::RDS::DBInstance", "AWS::Neptune::DBInstance", "AWS::DocDB::DBInstance":
		return c.instance(ctx, r, identifier)
	case "AWS::RDS::DBCluster", "AWS::Neptune::DBCluster", "AWS::DocDB::DBCluster":
		return c.cluster(ctx, r, identifier)
	}
	return stack.Database{}, fmt.Errorf("%s: %w", r.action, stack.ErrUnsupported)
}

func (c *Client) instance(ctx context.Context, r request, identifier string) (stack.Database, error) {
	out, err := call(ctx, c, r, c.rds.DescribeDBInstances, &rds.DescribeDBInstancesInput{DBInstanceIdentifier: &identifier})
	if err != nil {
		return stack.Database{}, err
	}
	if len(out.DBInstances) == 0 {
		return stack.Database{}, fmt.Errorf("%s: %w", r.action, stack.ErrNotFound)
	}
	instance := out.DBInstances[0]
	pending := fieldsSet(reflect.ValueOf(instance.PendingModifiedValues))
	for _, group := range instance.DBParameterGroups {
		pending = appendPending(pending, "parameter group", group.DBParameterGroupName, group.ParameterApplyStatus)
	}
	for _, group := range instance.OptionGroupMemberships {
		pending = appendPending(pending, "option group", group.OptionGroupName, group.Status)
	}
	return stack.Database{Status: aws.ToString(instance.DBInstanceStatus), Pending: pending}, nil
}

func (c *Client) cluster(ctx context.Context, r request, identifier string) (stack.Database, error) {
	out, err := call(ctx, c, r, c.rds.DescribeDBClusters, &rds.DescribeDBClustersInput{DBClusterIdentifier: &identifier})
	if err != nil {
		return stack.Database{}, err
	}
	if len(out.DBClusters) == 0 {
		return stack.Database{}, fmt.Errorf("%s: %w", r.action, stack.ErrNotFound)
	}
	cluster := out.DBClusters[0]
	pending := fieldsSet(reflect.ValueOf(cluster.PendingModifiedValues))
	for _, member := range cluster.DBClusterMembers {
		pending = appendPending(pending, "cluster parameter group of", member.DBInstanceIdentifier, member.DBClusterParameterGroupStatus)
	}
	return stack.Database{Status: aws.ToString(cluster.Status), Pending: pending}, nil
}

func appendPending(pending []string, kind string, name, status *string) []string {
	if s := aws.ToString(status); strings.HasPrefix(s, "pending") || s == "applying" {
		return append(pending, fmt.Sprintf("%s %s (%s)", kind, aws.ToString(name), s))
	}
	return pending
}

// fieldsSet names the fields that hold anything in the struct that pointer points to, so that a
// modification new to the SDK is not missed. It never gives a value: one of them is the password.
func fieldsSet(pointer reflect.Value) []string {
	if pointer.IsNil() {
		return nil
	}
	var names []string
	for field, value := range pointer.Elem().Fields() {
		empty := value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0
		if !empty && value.Kind() == reflect.Pointer && strings.HasSuffix(field.Type.Elem().PkgPath(), "/rds/types") {
			empty = len(fieldsSet(value)) == 0
		}
		if !empty {
			names = append(names, field.Name)
		}
	}
	return names
}
