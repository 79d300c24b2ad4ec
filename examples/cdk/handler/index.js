const { DynamoDBClient, PutItemCommand } = require('@aws-sdk/client-dynamodb');

const client = new DynamoDBClient();

exports.handler = async ({ id }) => {
  await client.send(new PutItemCommand({ TableName: process.env.ORDERS_TABLE, Item: { id: { S: id } } }));
  return { id };
};
