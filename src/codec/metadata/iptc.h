/* IPTC's Information Interchange Model, in which news agencies keep rights and captions. */
#pragma once

#include "codec/metadata/credits.h"

/* Each reads up to the first flaw. */
void iptc_read(Encoded datasets, Credits *credits);
/* From Photoshop's image resources, one of which holds the datasets. */
void iptc_read_resources(Encoded resources, Credits *credits);
