import { calcPrice, findProvider, type PriceOptions } from "@pydantic/genai-prices";
import type { ProviderName } from "./providers.ts";
import type { Tokens } from "./report.ts";

/** The list price, from the data that ships in the package. Nothing is fetched. */
export function listPrice(provider: ProviderName, model: string, tokens: Tokens): number | undefined {
  // One provider's API often fronts another's models.
  return price(model, tokens, { providerId: provider }) ?? price(model, tokens, {});
}

/** What the same tokens would cost on the provider's dearest model. */
export function highestPrice(name: ProviderName, tokens: Tokens): number {
  const provider = findProvider({ providerId: name });
  if (!provider) throw new Error(`the price list has no provider "${name}"`);
  const prices = provider.models.map((model) => {
    const models = [{ ...model, match: { equals: "any" } }];
    return price("any", tokens, { provider: { ...provider, models } }) ?? 0;
  });
  return Math.max(...prices);
}

function price(model: string, tokens: Tokens, options: PriceOptions): number | undefined {
  const usage = {
    input_tokens: tokens.input + tokens.cacheReads + tokens.cacheWrites,
    cache_read_tokens: tokens.cacheReads,
    cache_write_tokens: tokens.cacheWrites,
    output_tokens: tokens.output,
  };
  // A model listed with no price for text is as unknown as one that is not listed.
  return calcPrice(usage, model, options)?.total_price || undefined;
}
