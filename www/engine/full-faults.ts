// The wording of errors that only the full wasm raises. Whatever loads that wasm imports this too.

import { counted, say, t } from "./language.js";
import { addFullFaults, grouped, type Wording } from "./messages.js";
import { RULE_FAULTS } from "./rule-faults.js";
import { wordScriptRefusal } from "./script-refusals.js";

const rowOn: Wording = ({ row, line }) => t`Row ${row}, on line ${line}`;

addFullFaults({
  shared_option: (a) => t`${a.optimizer} needs one value of this option for all its parameters, but its groups differ.`,
  row_counts_differ: (a) =>
    t`This has ${counted(a.value, "row")}, but x has ${a.expected}. Both need one row for each token.`,
  must_stay_fixed: () => t`This option decides a loop or a shape in the rule, so it cannot be a formula in t.`,
  not_a_path: (a) => t`"${a.value}" is not a path in a scene, such as runs[0].options.lr.`,
  not_an_id: (a) => t`An id has only letters, digits, hyphens and underscores, but got ${a.value}.`,
  shows_solution: (a) => t`This would show students the rule that answers step ${a.step}. Remove it, or change it.`,
  shows_reference: (a) =>
    t`This compares the student's rule with runs[${a.run}], whose text students would get. Make that run the challenge's reference.`,
  is_handout: () => t`This is the students' copy, which has no solutions or hidden checks. Use the teacher's own file.`,
  no_hand_in: () => t`This line has no link to hand in.`,
  no_answer: () => t`This link holds no answer. It is cut short, or it is the lesson's own address.`,
  other_lesson: (a) => t`This link is from the lesson "${a.value}", and not from "${a.id}".`,
  no_challenge: (a) => t`The teacher's file has no challenge at step ${a.step}.`,
  no_settings: (a) => t`This link sets none of the controls of step ${a.step}.`,
  stray_setting: (a) => t`This link changes ${a.value}, which the controls of step ${a.step} cannot do.`,
  lacks_argument: (a) => t`A check sets the argument "${a.value}", which this rule does not have.`,
  too_slow: (a) => t`This answer was stopped, since it took more than ${a.seconds} s.`,
  log_through_zero: (a) => t`A log axis cannot reach or cross zero, but this one runs from ${a.from} to ${a.to}.`,
  not_a_number_to_sweep: (a) => t`The run has no number at "${a.value}", so it cannot be swept.`,
  too_many_seeds: (a) =>
    t`${counted(a.runs, "run")} × ${a.value} seeds need ${grouped(a.bytes)} bytes, past the memory budget of ${grouped(a.limit)}. Each seed needs ${grouped(a.each)}.`,
  expert_out_of_range: (a) =>
    t`There is no expert ${a.value}: with expert_num ${a.experts}, ids run from 0 to ${Number(a.experts) - 1}.`,
  too_many_choices: (a) => t`A token cannot choose ${a.value} of only ${counted(a.experts, "expert")}.`,
  capacity_out_of_range: (a) => t`Drop/Pad needs a capacity from 1 to the ${a.tokens} tokens, but got ${a.value}.`,
  needs_experts: () => t`Padding and counting need expert_num of at least 1, but got 0.`,
  needs_logits: (a) => t`${a.value} applies to logits, and none were given.`,
  rotary_odd: (a) => t`The last axis holds pairs, so its length must be even, but it is ${a.value}.`,
  rotary_tables: (a) =>
    t`Shape ${a.value} does not fit x's ${a.shape}. Positions and the last axis must match, and ${a.mode === "1" ? t`in mode 1 batch and heads must both be 1` : t`only heads, or heads and batch, may be 1`}.`,
  not_for_model: (a) => t`A ${a.kind} model has no such setting, but ${a.value} was given.`,
  not_reproducible: wordScriptRefusal,
  needs_classes: (a) => t`${a.value} needs classes to predict, but this data's target is a number.`,
  needs_images: (a) => t`${a.value} needs pictures, such as the digits, but this data is a plain table.`,
  needs_tokens: () => t`A transformer reads tokens, but this data is a table. Give it text, token ids or shakespeare.`,
  needs_transformer: () => t`This needs a language model: the model's kind must be "transformer", and its data tokens.`,
  needs_local_experts: (a) => t`${a.value} is a setting for experts, but this model has none. Set num_local_experts.`,
  no_rate_for_width: (a) =>
    t`μP scales each layer's rate, but ${a.optimizer} finds its own step. Switch mup off, or use another optimizer.`,
  other_maths: (a) => t`${a.value} asks for something that this model does not support. Allowed: ${a.allowed}.`,
  other_name: (a) => t`A transformer calls this ${a.other}.`,
  not_divisible: (a) =>
    t`${a.whole} must be a multiple of ${a.part}, but ${a.value} is not a multiple of ${a.divisor}.`,
  odd_head_size: (a) =>
    t`Rotary embedding turns pairs of numbers, so a head's size must be even, but it is ${a.value}.`,
  tied_but_different: () => t`This head differs from the embeddings, but tie_word_embeddings makes them one tensor.`,
  vocabulary_too_small: (a) => t`The data has ${grouped(a.kinds)} kinds of token, which is more than ${a.value}.`,
  text_too_short: (a) =>
    t`This text is too short: it has ${grouped(a.value)} characters, and a context of ${a.context} needs ${grouped(a.needed)}, as a tenth is held out. Give more text, or a shorter context.`,
  not_text: (a) => t`${a.name} is not plain text. Save or export it as a .txt file.`,
  one_character: () => t`This text has only one kind of character, so there is nothing to predict.`,
  sequence_length: (a) => t`Each row needs one id more than the context of ${a.context}, but has ${a.value}.`,
  unknown_token: (a) => t`${a.value} is not in the data, so the model has no token for it.`,
  pooled_away: (a) => t`Each convolution halves the picture, which leaves room for ${a.allowed}, not ${a.value}.`,
  no_convolution_kernel: (a) => t`WebGPU has no "${a.value}" convolution. Use another algorithm, or the CPU.`,
  too_large_for_fft: (a) =>
    t`"${a.value}" takes pictures of up to ${a.allowed} pixels a side, not ${a.side}. "fft_tiling" takes any.`,
  needs_file: (a) => t`The data file ${a.value} has not been loaded.`,
  ...RULE_FAULTS,
  pasted_word: (a) => t`${rowOn(a)}: "${a.value}" is not an expert id. Give only whole numbers that fit in 32 bits.`,
  pasted_number: (a) => t`${rowOn(a)}: "${a.value}" is not a number.`,
  pasted_abridged: (a) =>
    t`Line ${a.line}: "${a.value}" stands for rows that were left out. Print the tensor's tolist().`,
  pasted_brackets: (a) => t`Line ${a.line}: the brackets do not form one table, such as [[0, 1], [2, 1]].`,
  pasted_ragged: (a) => t`${rowOn(a)}, has ${counted(a.value, "value")}, but the first row has ${a.expected}.`,
  routing_cell: (a) =>
    t`Row ${a.row} has ${a.value ? `"${a.value}"` : t`NaN or nothing`} under "${a.column}", where a number is needed.`,
  routing_archive: () => t`This is an archive or a pickle, such as .npz, .pt or .xlsx. Save one array with numpy.save.`,
  npy_header: (a) => t`The header of this .npy file (${grouped(a.value)} bytes in all) is damaged or cut short.`,
  npy_dtype: (a) =>
    t`The dtype is ${a.value}. Allowed: integers, float16, float32 and float64. Convert it with astype.`,
  npy_truncated: (a) =>
    t`This .npy file is cut short, from row ${a.row} on: shape ${a.shape} needs ${grouped(a.expected)} bytes, but it has ${grouped(a.value)}.`,
  npy_excess: (a) =>
    t`Shape ${a.shape} needs ${grouped(a.expected)} bytes, but this .npy file has ${grouped(a.value)}. Save one array in each file.`,
  not_in_transformers: ({ value }) =>
    value === "mup"
      ? t`transformers does not support μP's multipliers, so this model has a config.json only at its base width.`
      : value === "renorm"
        ? t`This model has no config.json, because transformers supports unscaled gates only together with qk_norm.`
        : value === "kind"
          ? t`Only a transformer has a config.json.`
          : t`This model has no config.json, because transformers does not support this setting of ${value}. Save the whole run to keep it.`,
  other_characters: () =>
    t`These weights were trained on a text with other characters, so their ids mean something else here. Use that text.`,
  not_safetensors: () =>
    t`This is not a safetensors file. Convert a .pt or .bin file with safetensors.torch.save_file.`,
  safetensors_length: () =>
    t`This safetensors file is not as long as its header says. It may have been cut short: copy or download it again.`,
  safetensors_damaged: ({ name }) =>
    name
      ? t`This safetensors file is damaged: the data of "${name}" is not where it should be.`
      : t`The header of this safetensors file is damaged.`,
  not_a_saved_run: () => t`This file holds weights, but no saved run. Give its tensors as the model's weights.`,
  not_the_saved_run: (a) =>
    t`No run in this scene matches the saved run up to step ${a.step}. The problem, the seed, the recipe and the device settings must be the same.`,
  weights_need_a_model: () =>
    t`These weights do not say which model they are for. Set up that network, and drop them on it.`,
  not_a_recording: () => t`This is not a recording. Make one with optiscope.record, in Python.`,
  recording_damaged: (a) => t`This recording is damaged at byte ${grouped(a.at)}. Copy or download it again.`,
  recording_newer: (a) =>
    t`This recording has version ${a.value}, and this Optiscope reads up to ${a.allowed}. Update Optiscope.`,
  recording_changed: () => t`This file could not be read, perhaps because its run is still writing it. Open a copy.`,
  recording_not_stored: (a) =>
    t`The recording "${a.name}" is not in this browser, and an address does not carry it. Open its file.`,
  recording_scene: () => t`This does not name any recording. Open the recording's own file.`,
  recording_steps: () => t`The steps must be a whole number, from 0.`,
  ranks_do_not_divide: (a) => t`${a.experts} experts cannot be split evenly over ${a.ranks} ranks.`,
  ranks_need_experts: (a) => t`Ranks need every id to be below expert_num, which is ${a.experts}.`,
  table_encoding: (a) =>
    t`Line ${a.line} is not valid ${a.encoding}. Choose another encoding, or save the file again as UTF-8.`,
  unknown_encoding: (a) => t`Unknown encoding "${a.value}". Give a name such as "utf-8", "gbk" or "windows-1252".`,
  table_empty: () => t`There are no rows of data here. Give a table with one row on each line.`,
  table_binary: (a) =>
    a.format
      ? t`This is ${say(a.format)}, not text. Save or export the table as CSV.`
      : t`Line ${a.line} holds binary data, or UTF-16 text with no byte order mark. Save the table as CSV in UTF-8, or give its encoding as "utf-16le" or "utf-16be".`,
  table_not_delimited: (a) => t`This looks like ${say(a.format ?? "")}. Save or export the table as CSV or TSV.`,
  table_delimiter: (a) =>
    t`Line ${a.line}: "${a.value}" could be split into cells at "${a.one}" or at "${a.other}". Add a first line that says which, such as sep=${a.one}`,
  table_quote: (a) =>
    t`Line ${a.line}: the quote that opens ${a.value} is not closed at the end of its cell. Close it, and double any quote inside.`,
  table_ragged: (a) =>
    t`Line ${a.line} ("${a.text}") has ${counted(a.value, "cell")}, but line ${a.other} has ${a.expected}. Give every row the same cells, put quotes around any that holds a "${a.delimiter}", and remove lines that are not data.`,
  table_repeated_header: (a) => t`Line ${a.line} repeats the header. Remove it, or keep one table in each file.`,
  table_stray_word: (a) =>
    t`Line ${a.line}: "${a.value}" is not a number, but most of column "${a.column}" is. Correct it, or empty the cell if the value is missing.`,
  table_header_as_data: (a) =>
    t`Line ${a.line} cannot be read as data, since "${a.value}" is text above a column of numbers. Keep the line as the header, or correct it.`,
  table_ambiguous_number: (a) =>
    t`Line ${a.line}: "${a.value}" in column "${a.column}" could be ${a.decimal} or ${a.whole}. Save the numbers without thousands separators, or with other than three decimals.`,
  table_mixed_numbers: (a) =>
    t`Line ${a.line}: "${a.value}" in column "${a.column}" is not written like "${a.example}" on line ${a.other}. Use one decimal mark and one unit in a column.`,
  target_as_feature: (a) => t`${a.value} is the target, so it cannot also be a feature.`,
  target_constant: (a) => t`"${a.value}" has fewer than two different values to learn from. Choose another target.`,
  target_all_different: (a) =>
    t`Every row has a different "${a.value}", so there are no classes to learn. Choose another target, or use the task "regress" to predict a number.`,
  target_not_number: (a) => t`"${a.value}" holds categories, and "regress" needs numbers. Use the task "classify".`,
  too_many_levels: (a) =>
    t`"${a.value}" has ${grouped(a.levels)} different values in ${grouped(a.rows)} rows, like a name or an id, and each would become an input. Leave the column out, or merge its values into at most ${a.limit}.`,
  no_features: () => t`No column is left to learn from. Give at least one usable column besides the target.`,
  wrong_data_file: (a) => t`${a.value} is not the file that comes with Optiscope. Serve dist/data/ unchanged.`,
});
