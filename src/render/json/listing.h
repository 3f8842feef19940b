/* A listing as one object in an open JSON array. */
#pragma once

#include "render/json/json.h"
#include "view/listing/costs.h"

void render_listing_json(struct json *json, const struct listing_costs *costs, struct percent_type percent);
