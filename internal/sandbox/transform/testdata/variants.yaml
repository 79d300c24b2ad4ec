Transform: AWS::Serverless-2016-10-31
Parameters:
  Stage: {Type: String, Default: v1}
Conditions:
  One: !Equals [!Ref Stage, v1]
  Two: !Equals [!Ref Stage, v2]
Globals:
  Function: {Runtime: python3.13, Handler: index.handler, CodeUri: src/}
  Api: {Variables: {queue: !Ref Queue}}
Resources:
  Queue: {Type: AWS::SQS::Queue}
  Topic: {Type: AWS::SNS::Topic}
  Role: {Type: AWS::IAM::Role}
  Table: {Type: AWS::DynamoDB::Table}
  First:
    Type: AWS::Serverless::Function
    Condition: One
    Properties:
      Role: !GetAtt Role.Arn
      AutoPublishAlias: blue-green
      Events:
        Get: {Type: Api, Properties: {Path: /one, Method: get}}
        Dashed: {Type: Api, Properties: {Path: /one, Method: get, RestApiId: !Ref Dashed}}
        Changes: {Type: DynamoDB, Properties: {Stream: !GetAtt Table.StreamArn, StartingPosition: LATEST}}
  Second:
    Type: AWS::Serverless::Function
    Condition: Two
    Properties:
      Events:
        Get: {Type: Api, Properties: {Path: /two, Method: get}}
        Own: {Type: Api, Properties: {Path: /two, Method: get, RestApiId: !Ref Written}}
  Dashed:
    Type: AWS::Serverless::Api
    Properties: {StageName: pre-prod}
  Written:
    Type: AWS::Serverless::Api
    Properties:
      StageName: !Ref Stage
      DefinitionBody: {swagger: "2.0", info: {title: !Ref Topic}, paths: {}}
  Stored:
    Type: AWS::Serverless::Api
    Condition: One
    Properties: {StageName: a, DefinitionUri: api.yaml}
  Layer:
    Type: AWS::Serverless::LayerVersion
    Properties: {ContentUri: layer/}
  Child:
    Type: AWS::Serverless::Application
    DependsOn: Queue
    Properties: {Location: "https://parts.s3.amazonaws.com/child.yaml"}
