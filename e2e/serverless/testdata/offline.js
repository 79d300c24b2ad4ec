// Loaded before the framework. Packaging needs no network, so it gets none.
require("net").Socket.prototype.connect = () => {
  throw new Error("the tests allow serverless no network");
};
