service: shop
frameworkVersion: "3"
provider:
  name: aws
  runtime: nodejs20.x
  stackTags: {team: checkout}
package:
  patterns: ["!**", "src/**"]
  excludeDevDependencies: false
functions:
  list:
    handler: src/app.handler
    environment: {TABLE: !Ref Orders}
    events: [{http: GET orders}]
  report:
    handler: src/app.handler
    package: {individually: true}
resources:
  Resources:
    Orders:
      Type: AWS::DynamoDB::Table
      Properties:
        BillingMode: PAY_PER_REQUEST
        AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
        KeySchema: [{AttributeName: id, KeyType: HASH}]
