/* Everything that a model, or a program that runs one, needs from the core library. */
#pragma once

#include <agency/agent.h>
#include <agency/attributes.h>
#include <agency/detail/integer_arguments.h>
#include <agency/facilitator.h>
#include <agency/groups.h>
#include <agency/lanes.h>
#include <agency/maths.h>
#include <agency/message.h>
#include <agency/model.h>
#include <agency/network.h>
#include <agency/random.h>
#include <agency/range.h>
#include <agency/space.h>
#include <agency/stamp.h>
