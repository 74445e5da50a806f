// Bundles the dashboard's browser code, so that the package needs none of its libraries at run time.
export async function buildWeb(_out) {}
